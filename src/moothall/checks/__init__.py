"""The checks that a draft must pass before it is delivered. A team runs the cheapest first.

A check is a subclass of `check.Check`. Small ones are in `rule_based` and `judged`, and each large
one has a package. To add a check, write its file and import it below: that one line makes it
public, and `entries` then accepts its `key` in team files.
"""

from moothall.checks.agreement.check import Agreement as Agreement
from moothall.checks.agreement.recompute import Recompute as Recompute
from moothall.checks.approval import Approval as Approval
from moothall.checks.command import Command as Command
from moothall.checks.grounded import Grounded as Grounded
from moothall.checks.judged.agent import Agent as Agent
from moothall.checks.judged.judge import Judge as Judge
from moothall.checks.judged.safe import Safe as Safe
from moothall.checks.python_tests import PythonTests as PythonTests
from moothall.checks.rerun import Rerun as Rerun
from moothall.checks.rule_based.function import Python as Python
from moothall.checks.rule_based.json_schema import JsonSchema as JsonSchema
from moothall.checks.rule_based.text import Contains as Contains
from moothall.checks.rule_based.text import MaxWords as MaxWords
from moothall.checks.rule_based.text import Regex as Regex

__all__ = sorted(name for name, value in globals().items() if isinstance(value, type))
