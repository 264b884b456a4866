"""Make a piece of work's model calls, and account for them to the hub."""
