"""Call language models: name one, connect to it, fit a prompt to it, and price the call."""
