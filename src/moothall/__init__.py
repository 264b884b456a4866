"""Agents that work as a team, where no answer is delivered until someone else has checked it.

The names in `__all__`, `moothall.checks`, `moothall.tools` and `moothall.testing` are public,
with the attributes and methods that the manual names. All else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moothall import checks, tools
    from moothall.adapters.entries import adapt
    from moothall.agents.function import agent
    from moothall.agents.mind import Mind
    from moothall.agents.model import Agent
    from moothall.client.work import Draft, Work
    from moothall.errors import MoothallError
    from moothall.evals.cases import Case
    from moothall.evals.evaluate import evaluate
    from moothall.evals.reports import EvalReport
    from moothall.protocol.content import Artifact, Completion
    from moothall.protocol.events import Event
    from moothall.protocol.moves import (
        Assign,
        Bid,
        Conclude,
        Decline,
        Invite,
        Say,
        Task,
        Vote,
        Wait,
    )
    from moothall.protocol.results import Result
    from moothall.protocol.verdicts import Verdict
    from moothall.teams.joining import join
    from moothall.teams.team import Team

__all__ = [
    "Agent",
    "Artifact",
    "Assign",
    "Bid",
    "Case",
    "Completion",
    "Conclude",
    "Decline",
    "Draft",
    "EvalReport",
    "Event",
    "Invite",
    "Mind",
    "MoothallError",
    "Result",
    "Say",
    "Task",
    "Team",
    "Verdict",
    "Vote",
    "Wait",
    "Work",
    "adapt",
    "agent",
    "checks",
    "evaluate",
    "join",
    "tools",
]

# Imported on first use, so that `moothall --help` pays for none of them.
_HOMES = {
    "adapters.entries": ["adapt"],
    "agents.function": ["agent"],
    "agents.mind": ["Mind"],
    "agents.model": ["Agent"],
    "client.work": ["Draft", "Work"],
    "errors": ["MoothallError"],
    "evals.cases": ["Case"],
    "evals.evaluate": ["evaluate"],
    "evals.reports": ["EvalReport"],
    "protocol.content": ["Artifact", "Completion"],
    "protocol.events": ["Event"],
    "protocol.moves": [
        "Assign",
        "Bid",
        "Conclude",
        "Decline",
        "Invite",
        "Say",
        "Task",
        "Vote",
        "Wait",
    ],
    "protocol.results": ["Result"],
    "protocol.verdicts": ["Verdict"],
    "teams.joining": ["join"],
    "teams.team": ["Team"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("checks", "tools", "testing"):
            return import_module(f"moothall.{name}")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"moothall.{home}"), name)
        raise AttributeError(f"module 'moothall' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
