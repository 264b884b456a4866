"""The hub holds rooms, enforces the rules and hands out work. It runs nobody's code."""
