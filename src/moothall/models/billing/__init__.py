"""Price model calls, and charge them to whoever pays."""
