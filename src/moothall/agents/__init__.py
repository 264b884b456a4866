"""Agents that run here: a function, or a model with instructions."""
