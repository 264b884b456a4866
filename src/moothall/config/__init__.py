"""Reads what users write to set Moothall up: options, YAML files, paths and the environment."""
