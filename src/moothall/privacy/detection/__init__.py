"""Find personal data and secrets in text: by pattern, by model and by column heading."""
