"""`Lead`: the stock agent that forms a team for a goal, and sees the goal through."""

from moothall.agents import recruitment
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.members import other_members
from moothall.agents.model_agent import Agent
from moothall.agents.tactics import tactics_for
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.moves import AnyMove, Assign, Conclude, Decline, Task
from moothall.runtime.resources import RunResources


class Lead(Agent):
    """An Agent that makes each obvious move by rule, and calls its model only for the others."""

    changes_workspace = False

    async def prepare(self, resources: RunResources) -> None:
        first_model = resources.model_specs(self.models)[0]
        if tactics_for(first_model).lead_needs_model:
            await super().prepare(resources)

    async def take_turn(self, role: ModelRole, floor: TurnOptions) -> AnyMove:
        work = role.work
        move = None
        if "assign" in work.moves and "wait" not in work.moves:
            move = await _follow_up(role, floor) if work.tasks else await _start(role, floor)
        return move or await super().take_turn(role, floor)


async def _start(role: ModelRole, floor: TurnOptions) -> AnyMove | None:
    """Invite until every skill is in the room, and then hand out the goal."""
    work = role.work
    tactics = tactics_for(role.model)
    others = other_members(work)
    if others or floor.declined:
        plan = await recruitment.plan_replacements(work, floor.declined)
    else:
        plan = await tactics.plan_team(role)

    if plan.missing or not (plan.chosen or others):
        refusals = f" {work.context.brief.news}" if floor.declined else ""
        return Decline(
            f"{plan.missing_message}{refusals} Join one that has it, or reword the goal."
        )
    if plan.chosen:
        return await plan.invite(work)
    if len(others) == 1:
        return Assign({others[0]: Task(work.goal, checks=floor.checks)})
    return await tactics.divide_goal(work)


async def _follow_up(role: ModelRole, floor: TurnOptions) -> AnyMove | None:
    """If one member was given the whole goal, conclude with its result or handle its failure."""
    work = role.work
    *_, task = work.tasks.values()
    if task.text != work.goal or task.to is None:
        return None
    if task.status == "done":
        return Conclude(task=task.name) if work.attempt == 1 else None
    return await tactics_for(role.model).handle_failed_goal(work, floor, task)
