"""Replace personal data and secrets with placeholders, and put the originals back."""
