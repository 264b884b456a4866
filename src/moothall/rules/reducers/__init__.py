"""Apply each kind of fact to a room's state. `rules/fold.py` calls these."""
