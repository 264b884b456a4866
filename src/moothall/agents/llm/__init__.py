"""Prompt a model in an agent's role, and read its replies."""
