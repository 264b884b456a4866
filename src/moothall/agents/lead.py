"""The stock lead, which forms a team for a goal and sees the goal through."""

from moothall.agents import recruitment
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.model_agent import Agent
from moothall.models.json_schemas import STRING_SCHEMA, object_schema
from moothall.protocol.values import JsonObject
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.moves import AnyMove, Assign, Conclude, Decline, Task
from moothall.runtime.resources import RunResources

_WHICH_SKILLS = (
    "Which skills does the goal need? Name as few as will do, each in a few plain words, as an "
    "agent would describe itself. Planning and checking are taken care of."
)


class Lead(Agent):
    """Where the next move is plain, it makes it without a model call."""

    async def prepare(self, kit: RunResources) -> None:
        if not kit.model_specs(self.models)[0].is_small:  # a small one may never be called
            await super().prepare(kit)

    async def take_turn(self, voice: ModelRole, floor: TurnOptions) -> AnyMove:
        work, move = voice.work, None
        if "assign" in work.moves and "wait" not in work.moves:
            move = await (_follow_up if work.tasks else _begin)(voice, floor)
        return move or await super().take_turn(voice, floor)


async def _begin(voice: ModelRole, floor: TurnOptions) -> AnyMove | None:
    """Invite until every skill is in the room, and then hand out the goal."""
    work = voice.work
    others = [member for member in work.members if member != work.brief.member]
    has_invited = others or floor.declined
    plan = await (
        recruitment.plan_replacements(work, floor.declined) if has_invited else _plan(voice)
    )
    if plan.missing or not (plan.chosen or others):
        why = f" {work.brief.news}" if floor.declined else ""
        return Decline(f"{plan.missing_message}{why} Join one that has it, or reword the goal.")
    if plan.chosen:
        return await plan.invite(work)
    if len(others) == 1:
        return Assign({others[0]: Task(work.goal, checks=floor.checks)})
    if voice.model.is_small and (clauses := await recruitment.read_plan(work)):
        return _in_sequence(clauses)
    return None


async def _follow_up(voice: ModelRole, floor: TurnOptions) -> AnyMove | None:
    """Where one member was given the whole goal."""
    work = voice.work
    *_, last = work.tasks.values()
    if last.text != work.goal or last.to is None:
        return None
    if last.status == "done":
        return Conclude(task=last.name) if work.attempt == 1 else None
    if not voice.model.is_small:
        return None
    if await work.state.compare_and_set(f"gave up on {last.name}", None, True):
        return Decline(f"{last.to} could not reach the goal. {last.reason}")
    return Assign({last.to: Task(work.goal, checks=floor.checks)})  # the room has been resumed


async def _plan(voice: ModelRole) -> recruitment.TeamPlan:
    small = voice.model.is_small
    if small and (plan := await recruitment.plan_by_search(voice.work)).chosen:
        return plan
    skills: JsonObject = {"type": "array", "items": STRING_SCHEMA, "minItems": 1}
    shape = object_schema(skills=skills | {"maxItems": 1} if small else skills)
    choice = await voice.decide("skills", _WHICH_SKILLS, shape)
    plan = await recruitment.plan_for_skills(voice.work, choice["skills"])
    if not (plan.chosen and plan.missing):
        return plan
    # A model likes to name more skills than it needs.
    question = f"{plan.missing_message} These are at hand: {', '.join(plan.chosen)}. Will they do?"
    choice = await voice.decide("enough", question, object_schema(enough={"type": "boolean"}))
    return recruitment.TeamPlan(plan.chosen) if choice["enough"] else plan


def _in_sequence(clauses: dict[str, str]) -> Assign:
    """Each clause of the goal for its agent, who builds on the one before."""
    tasks: dict[str, list[Task]] = {}
    for number, (clause, agent) in enumerate(clauses.items(), 1):
        after = [f"part-{number - 1}"] if number > 1 else []
        tasks.setdefault(agent, []).append(Task(clause, name=f"part-{number}", after=after))
    return Assign(tasks)
