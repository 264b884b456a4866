"""Find people's names, with a small model on the CPU."""
