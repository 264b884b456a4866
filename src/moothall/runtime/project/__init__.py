"""Run a command in a working copy, in the sandbox, with the project's own installed packages.

`run.run_in_copy` is the one way in, for a check and for an author's shell alike. It finds the
project's Python (`environment`), and builds over it a thin virtual environment that imports the
copy's code (`overlay`). For the length of the run, it links to what git ignores and the code needs
(`installed`). The `result` has each test's outcome. `baseline` keeps that of the starting tree.
"""
