"""Read a model's reply: its answer, its tool calls, and how it ended."""
