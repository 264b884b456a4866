"""The rules of a room, as pure functions: no I/O, clock, randomness or model.

Two functions drive everything:

- `decide.decide(room, command, now)` returns the entries to append to the log, or raises `Refusal`.
- `fold.apply(room, entry, time)` returns the room's next state.

Read `state/room.py` first, then those two files, then `flow/progress.py`, which picks a room's next
step. Only typed moves and verdicts change state; the text of a message never does.
"""
