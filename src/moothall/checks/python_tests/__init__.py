"""The user's tests, run on each draft in the sandbox."""

from moothall.checks.python_tests.check import PythonTests

__all__ = ["PythonTests"]
