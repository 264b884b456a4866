"""Run a small model on the CPU that tells whether one text follows from another."""
