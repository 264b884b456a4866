"""A small model's tactics: rules make what decisions they can, and split up the others."""

from collections.abc import Sequence

from moothall.agents import recruitment
from moothall.agents.llm.mind import Mind
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.llm.tool_menu import NO_TOOL, ToolChoice, tool_menu
from moothall.agents.small_model import turns
from moothall.agents.small_model.team_search import plan_by_search
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.values import Json
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.moves import AnyMove, Assign, Decline, Task
from moothall.runtime.work import Work
from moothall.tools.core.outcome import ToolOutcome

_MAX_FAILURES_IN_A_ROW = 3


class SmallTactics:
    """Implements `Tactics` by asking the model one narrow question at a time, or none."""

    lead_needs_model = False

    async def take_turn(self, role: ModelRole, floor: TurnOptions) -> AnyMove:
        return await turns.take_turn(role, floor)

    async def choose_tool(
        self, mind: Mind, notes: list[object], outcomes: Sequence[ToolOutcome], *, thinks: bool
    ) -> ToolChoice | None:
        """Ask for the tool in one call, and for its arguments in the next."""
        failures = sum(outcome.failed for outcome in outcomes[-_MAX_FAILURES_IN_A_ROW:])
        if failures == _MAX_FAILURES_IN_A_ROW:
            return None
        last_failed = bool(outcomes) and outcomes[-1].failed
        # Left to choose, it would answer without looking, or from an error.
        must_use_tool = thinks and (not outcomes or last_failed)
        tool = await _choose_tool_name(mind, notes, thinks=thinks, may_stop=not must_use_tool)
        if tool == NO_TOOL:
            return None
        return ToolChoice(tool, await mind.arguments(tool, "", notes, vary=last_failed))

    async def plan_team(self, role: ModelRole) -> recruitment.TeamPlan:
        """Search for the goal itself. Only if that finds nobody, ask the model for one skill."""
        plan = await plan_by_search(role.work)
        return plan if plan.chosen else await recruitment.plan_with_model(role, max_skills=1)

    async def divide_goal(self, work: Work) -> Assign | None:
        """Give each clause of the goal to its agent, who builds on the clause before."""
        clauses = await recruitment.read_plan(work)
        tasks: dict[str, list[Task]] = {}
        for number, (clause, agent) in enumerate(clauses.items(), 1):
            after = [f"part-{number - 1}"] if number > 1 else []
            tasks.setdefault(agent, []).append(Task(clause, name=f"part-{number}", after=after))
        return Assign(tasks) if tasks else None

    async def handle_failed_goal(self, work: Work, floor: TurnOptions, task: TaskRecord) -> AnyMove:
        """Give up. If the room is then resumed, let the same member try again."""
        assert task.to is not None
        if await work.state.compare_and_set(f"gave up on {task.name}", None, True):
            return Decline(f"{task.to} could not reach the goal. {task.reason}")
        return Assign({task.to: Task(work.goal, checks=floor.checks)})


async def _choose_tool_name(
    mind: Mind, notes: list[object], *, thinks: bool, may_stop: bool
) -> str:
    names = [*mind.tools, NO_TOOL] if may_stop else list(mind.tools)
    if len(names) == 1:
        return names[0]
    thought: dict[str, Json] = {"thought": {**STRING_SCHEMA, "maxLength": 300}} if thinks else {}
    schema = object_schema(**thought, tool=enum_schema(names))
    choice = await mind.decide(tool_menu(mind, may_stop=may_stop), schema, notes)
    if thinks:
        await mind.note(choice["thought"])
    return str(choice["tool"])
