"""The checks that a gate can hold. A team runs them cheapest first."""

from moothall.checks.approval import Approval
from moothall.checks.command import Command
from moothall.checks.function import Python
from moothall.checks.grounded import Grounded
from moothall.checks.opinions import Agent, Judge, Safe
from moothall.checks.python_tests import PythonTests
from moothall.checks.recompute import Recompute
from moothall.checks.rerun import Rerun
from moothall.checks.shape import JsonSchema
from moothall.checks.wording import Contains, MaxWords, Regex

__all__ = [
    "Agent",
    "Approval",
    "Command",
    "Contains",
    "Grounded",
    "JsonSchema",
    "Judge",
    "MaxWords",
    "Python",
    "PythonTests",
    "Recompute",
    "Regex",
    "Rerun",
    "Safe",
]
