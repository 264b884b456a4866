"""How a capable model decides: one call gives a whole move."""
