"""Detect each kind of sensitive value by its form, or by the words before it."""
