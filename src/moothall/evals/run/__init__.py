"""Run an eval's trials, several at once and within one budget."""
