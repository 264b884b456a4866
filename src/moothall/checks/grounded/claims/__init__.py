"""Split a draft into the claims that it makes."""
