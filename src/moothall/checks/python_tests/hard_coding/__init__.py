"""Detect a draft that looks up the tests' inputs instead of solving the task."""
