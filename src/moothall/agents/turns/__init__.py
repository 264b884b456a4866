"""A model's turn: the menu of its moves, and the move that it makes of its choice."""
