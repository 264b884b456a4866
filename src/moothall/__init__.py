"""Agents that work as a team, where no answer is delivered until someone else has checked it.

The names in `__all__`, `moothall.checks`, `moothall.tools`, `moothall.evidence` and
`moothall.testing` are public, with the attributes and methods that the manual names. All else is
internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moothall import checks, tools
    from moothall.adapters.loader import adapt
    from moothall.agents.function_agent import agent
    from moothall.agents.llm.mind import Mind
    from moothall.agents.model_agent import Agent
    from moothall.errors import MoothallError
    from moothall.evals.cases.case import Case
    from moothall.evals.certification.certify import certify
    from moothall.evals.certification.report import Certification
    from moothall.evals.evaluate import evaluate
    from moothall.evals.reports import EvalReport
    from moothall.protocol.log.events import Event
    from moothall.protocol.views.results import Result
    from moothall.protocol.work.content import Artifact, Completion
    from moothall.protocol.work.moves import (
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
    from moothall.protocol.work.verdicts import Verdict
    from moothall.runtime.work import Draft, Work
    from moothall.teams.join import join
    from moothall.teams.team import Team

__all__ = [
    "Agent",
    "Artifact",
    "Assign",
    "Bid",
    "Case",
    "Certification",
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
    "certify",
    "checks",
    "evaluate",
    "join",
    "tools",
]

# Imported on first use, so that `moothall --help` pays for none of them.
_HOMES = {
    "adapters.loader": ["adapt"],
    "agents.function_agent": ["agent"],
    "agents.llm.mind": ["Mind"],
    "agents.model_agent": ["Agent"],
    "errors": ["MoothallError"],
    "evals.cases.case": ["Case"],
    "evals.certification.certify": ["certify"],
    "evals.certification.report": ["Certification"],
    "evals.evaluate": ["evaluate"],
    "evals.reports": ["EvalReport"],
    "protocol.log.events": ["Event"],
    "protocol.views.results": ["Result"],
    "protocol.work.content": ["Artifact", "Completion"],
    "protocol.work.moves": [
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
    "protocol.work.verdicts": ["Verdict"],
    "runtime.work": ["Draft", "Work"],
    "teams.join": ["join"],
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
