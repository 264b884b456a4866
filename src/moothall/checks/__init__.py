"""The checks that a gate can hold. A team runs them cheapest first."""

from moothall.checks.approval import Approval
from moothall.checks.command.check import Command
from moothall.checks.grounded import Grounded
from moothall.checks.judged.judge import Agent, Judge, Safe
from moothall.checks.judged.recompute import Recompute
from moothall.checks.python_tests import PythonTests
from moothall.checks.rerun import Rerun
from moothall.checks.rule_based.function import Python
from moothall.checks.rule_based.json_schema import JsonSchema
from moothall.checks.rule_based.text import Contains, MaxWords, Regex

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
