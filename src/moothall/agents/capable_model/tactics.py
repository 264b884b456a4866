"""A capable model's tactics: each decision is one model call, and no rule makes it instead."""

from collections.abc import Sequence

from moothall.agents import recruitment
from moothall.agents.capable_model import turns
from moothall.agents.llm.mind import Mind
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.llm.tool_menu import NO_TOOL, ToolChoice, tool_menu
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.values import Json
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.moves import AnyMove
from moothall.runtime.work import Work
from moothall.tools.core.outcome import ToolOutcome


class CapableTactics:
    """Implements `Tactics` by leaving each whole decision to the model."""

    lead_needs_model = True

    async def take_turn(self, role: ModelRole, floor: TurnOptions) -> AnyMove:
        return await turns.take_turn(role, floor)

    async def choose_tool(
        self, mind: Mind, notes: list[object], outcomes: Sequence[ToolOutcome], *, thinks: bool
    ) -> ToolChoice | None:
        request = tool_menu(mind, may_stop=True)
        required: dict[str, Json] = {"tool": enum_schema([*mind.tools, NO_TOOL])}
        if thinks:
            request = f"Say in `thought` what you know so far, and what is missing. {request}"
            required = {"thought": STRING_SCHEMA, **required}
        schema = object_schema(list(required), **required, arguments={"type": "object"})
        choice = await mind.decide(request, schema, notes)
        if thinks:
            await mind.note(choice["thought"])
            notes.append(f"You thought: {choice['thought']}")
        if choice["tool"] == NO_TOOL:
            return None
        return ToolChoice(choice["tool"], choice.get("arguments", {}))

    async def plan_team(self, role: ModelRole) -> recruitment.TeamPlan:
        return await recruitment.plan_with_model(role)

    async def divide_goal(self, work: Work) -> None:
        return None

    async def handle_failed_goal(self, work: Work, floor: TurnOptions, task: TaskRecord) -> None:
        return None
