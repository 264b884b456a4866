"""The console's team builder: teams that are written in a browser, and run for the operator.

The hub stores their texts, and compiles them into charters. `worker.py` does their work in another
process. Both read a text only through `files/screening.py`, which keeps it to what the operator
has offered.
"""
