"""The hub holds rooms, enforces the rules and hands out work. It runs nobody's code.

A request enters through `session.py`, goes to its function in `handlers/`, and becomes a command to
a room in `rooms/`. `dispatch/` then leases the work that follows from it.
"""
