"""Traces and structured logs. Both are off until the user turns them on."""
