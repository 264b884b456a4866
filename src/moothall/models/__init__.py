"""Models: naming one, reaching it, fitting a prompt to it, and pricing the call."""
