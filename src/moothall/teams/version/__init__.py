"""Tell whether a team is still what it was: its settings, its code, its files and its software."""
