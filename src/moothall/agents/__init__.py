"""The kinds of agent that Moothall runs itself: a model with instructions, a function, a person."""
