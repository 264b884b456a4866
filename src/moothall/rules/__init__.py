"""What may happen in a room. There is no I/O, clock, randomness or model in here.

`decide(state, command, now)` gives entries for the log or raises a `Refusal`, and
`apply(state, entry, time)` gives the next state. Only typed moves and verdicts change state.
"""
