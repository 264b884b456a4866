"""How members search their sources, and show each other what they have found."""
