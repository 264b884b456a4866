"""Offer the hub in OpenAI's two protocols: chat completions, and responses."""
