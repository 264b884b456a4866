"""Find the tables in a text, and tell which of their columns are sensitive."""
