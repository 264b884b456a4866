"""`Lead`: the stock agent that forms a team for a goal, and sees the goal through."""

from collections.abc import Awaitable, Callable
from copy import copy
from typing import Self

from moothall.agents import recruitment
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.members import other_members
from moothall.agents.model_agent import Agent
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.moves import AnyMove, Assign, Conclude, Decline, Task
from moothall.runtime.work import Work

RunSubTeam = Callable[[Work], Awaitable[object]]


class Lead(Agent):
    """An Agent that makes each obvious move by rule, and calls its model only for the others."""

    changes_workspace = False
    _run_sub_team: RunSubTeam | None = None

    def with_sub_teams(self, run: RunSubTeam) -> Self:
        """Return a lead that has a sub-team formed for each task that a member gives it."""
        lead = copy(self)
        lead._run_sub_team = run
        return lead

    async def perform(self, work: Work) -> object:
        task = work.tasks.get(work.context.brief.task)
        is_assigned = work.kind == "task" and task and task.by and not work.draft
        if is_assigned and self._run_sub_team:
            return await self._run_sub_team(work)
        return await super().perform(work)

    async def take_turn(self, role: ModelRole, floor: TurnOptions) -> AnyMove:
        work = role.work
        move = None
        if "assign" in work.moves and "wait" not in work.moves:
            move = _follow_up(work) if work.tasks else await _start(role, floor)
        return move or await super().take_turn(role, floor)


async def _start(role: ModelRole, floor: TurnOptions) -> AnyMove | None:
    """Invite until every skill is in the room. Where one member is enough, give it the goal."""
    work = role.work
    others = other_members(work)
    if others or floor.declined:
        plan = await recruitment.plan_replacements(role, floor.declined)
    else:
        plan = await recruitment.plan_team(role)

    if plan.missing or not (plan.chosen or others):
        refusals = f" {work.context.brief.news}" if floor.declined else ""
        return Decline(
            f"{plan.missing_message}{refusals} Join one that has it, or reword the goal."
        )
    if plan.chosen:
        return await plan.invite(work)
    if len(others) == 1:
        return Assign({others[0]: Task(work.goal, checks=floor.checks)})
    return None


def _follow_up(work: Work) -> Conclude | None:
    """If one member was given the whole goal and has reached it, conclude with its result."""
    first, *others = work.tasks.values()
    is_reached = not others and first.text == work.goal and first.status == "done"
    return Conclude(task=first.name) if is_reached and work.attempt == 1 else None
