"""What the hub reports from a log: a member's brief, an asker's result, the console's view."""
