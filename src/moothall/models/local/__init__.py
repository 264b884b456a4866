"""The embedded model: getting its weights, and running it in a child process."""
