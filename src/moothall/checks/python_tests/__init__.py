"""The `python_tests` check: the user's tests must pass on the draft, and not by cheating.

`suite` parses the tests. `run` copies the `harness` into the sandbox, where the tests and the draft
each get a process, and `report` reads the signed result. Where there is no real sandbox, `monty`
runs simple tests instead. After a pass, `hard_coding` rejects a draft that only looks up the tests'
inputs. `check` puts these together.
"""

from moothall.checks.python_tests.check import PythonTests

__all__ = ["PythonTests"]
