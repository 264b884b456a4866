"""Turn each command into entries for the log, or refuse it. `rules/decide.py` calls these."""
