"""Word lists and patterns that classify and rewrite sentences."""
