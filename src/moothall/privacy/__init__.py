"""Find personal data and secrets in text, and put placeholders in their place."""
