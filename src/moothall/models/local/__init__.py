"""Fetch the embedded model's weights, and run it in a child process."""
