"""Record each test's outcome from inside a command's Python, for pytest and unittest.

This package is copied into the sandbox under another name, and runs in the project's interpreter.
So it has relative imports, needs only the standard library, and works with Python 3.8.

`startup` waits until a test runner is imported, and then attaches `pytest_plugin` or
`unittest_hooks`. Both tell the `session` about each test, which writes the report and stops a test
that takes too long. `witness` adds what the changed code did meanwhile. The recorder only reports,
and whoever reads the report judges.
"""

IN_A_TEST = "MOOTHALL_IN_A_TEST"
"""Set for the programs that a test starts, whose own tests are not the project's."""
