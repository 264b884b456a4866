"""Scorers, which compare a delivered answer with what its case expects."""
