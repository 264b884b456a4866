"""How tasks move through a flow: who speaks, which moves are legal, polls and endings."""
