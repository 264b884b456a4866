"""Show rooms, reports and tables in the terminal."""
