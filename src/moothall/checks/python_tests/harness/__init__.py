"""Run the user's tests and the draft in two processes, so that the draft cannot cheat.

The check copies this package into the sandbox, where it runs under the user's interpreter. So it
may use only the standard library of Python 3.10, and only relative imports.

The tests' process reads a plan (`contract`), runs the tests (`runners`) and decides. It trusts
nothing that it hears from the draft's process (`draft_side`), and `tests_side` holds its defences.
The two talk through `rpc`. Both use `origins` to tell whose code something is, and `probes` to find
objects that claim to equal anything.
"""
