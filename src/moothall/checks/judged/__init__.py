"""Checks that rest on the opinion of a model or of another agent."""
