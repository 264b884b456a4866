"""Prompt building that agents and checks share."""
