"""Teams: define one (`spec/`), run it (`run/`), or put it on a hub. Start at `team.py`."""
