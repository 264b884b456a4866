"""Runs inside the sandbox, under the user's interpreter, with the standard library alone.

There are two processes. The tests' process (`runners`, `tests_side`) holds the tests and decides.
The draft's process (`draft_side`) holds the draft, and nothing that it says is trusted.

They talk over a `channel`. Plain data is copied (`values`) and kept in step (`sharing`). Any other
object stays where it is, and the other process gets a stand-in for it (`stand_ins`, `peer`).
The draft never decides a comparison with a value of the tests (`comparing`, `operands`), and may
do only ordinary things with the objects that it is handed (`access`).
"""
