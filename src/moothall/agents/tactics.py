"""Choose how a model makes its decisions: as a capable model, or as a small one.

Code calls `tactics_for(model)`, and never asks whether a model is small. What differs only in a
figure or a wording is in `runtime/prompts/tuning.py`.
"""

from collections.abc import Sequence
from typing import Protocol

from moothall.agents.capable_model.tactics import CapableTactics
from moothall.agents.llm.mind import Mind
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.llm.tool_menu import ToolChoice
from moothall.agents.recruitment import TeamPlan
from moothall.agents.small_model.tactics import SmallTactics
from moothall.models.spec import ModelSpec
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.moves import AnyMove
from moothall.runtime.work import Work
from moothall.tools.core.outcome import ToolOutcome


class Tactics(Protocol):
    """The decisions that a capable model and a small one make in different ways."""

    lead_needs_model: bool
    """Whether a lead is sure to call its model, which must then be loaded before a room opens."""

    async def take_turn(self, role: ModelRole, floor: TurnOptions) -> AnyMove:
        """Return the model's move on a turn."""

    async def choose_tool(
        self, mind: Mind, notes: list[object], outcomes: Sequence[ToolOutcome], *, thinks: bool
    ) -> ToolChoice | None:
        """Return the next tool to use after these outcomes, or None to go on to the answer.

        With `thinks`, the model first states a thought, which may be added to `notes`.
        """

    async def plan_team(self, role: ModelRole) -> TeamPlan:
        """Return whom a lead should invite for the goal."""

    async def divide_goal(self, work: Work) -> AnyMove | None:
        """Return a lead's move once several members have joined, or None to ask its model."""

    async def handle_failed_goal(
        self, work: Work, floor: TurnOptions, task: TaskRecord
    ) -> AnyMove | None:
        """Return a lead's move once a member has failed at the goal, or None to ask its model."""


def tactics_for(model: ModelSpec) -> Tactics:
    return SmallTactics() if model.is_small else CapableTactics()
