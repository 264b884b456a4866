"""Take a small model's turn: rules narrow each decision, and the model is asked what is left."""

from collections.abc import Sequence

from moothall.agents.llm.model_role import ModelRole
from moothall.agents.members import other_listeners, other_members
from moothall.agents.small_model.team_search import plan_by_search
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.moves import ANYONE, AnyMove, Assign, Conclude, Decline, Say, Task, Wait
from moothall.runtime.work import Work

_MOVE_MEANINGS = {
    "say": "More needs to be said or asked.",
    "conclude": "The goal can be answered now.",
}
_MAX_TASKS = 4


async def take_turn(role: ModelRole, floor: TurnOptions) -> AnyMove:
    """Return the first move that applies: wait, invite, assign, and else speak or conclude."""
    work = role.work
    others = other_members(work)
    if "wait" in work.moves:
        return Wait()
    if "invite" in work.moves and not others:
        plan = await plan_by_search(work)
        if plan.chosen:
            return await plan.invite(work)
    if "assign" in work.moves and others:
        if not work.tasks:
            return await _assign_one_each(role, floor, others[:_MAX_TASKS])
        if second_try := _reassign_failed_task(work, others):
            return second_try

    meanings = {move: _MOVE_MEANINGS[move] for move in _sensible_moves(work, floor)}
    if await _pick(role, "move", "What is your next move?", meanings) == "conclude":
        return await _conclude(role, floor)
    return await _say(role, floor)


def _sensible_moves(work: Work, floor: TurnOptions) -> list[str]:
    """Return "say", "conclude" or both. Talk comes first, and finished tasks end the talk."""
    if "conclude" not in work.moves:
        return ["say"]
    can_talk = "say" in work.moves and other_listeners(work, floor)
    if work.tasks or not can_talk:
        return ["conclude"]
    if work.attempt > 1:  # a rejected result goes back to its author; one's own words do not
        return ["say" if floor.has_result else "conclude"]
    all_have_spoken = {message.speaker for message in work.history} >= work.members.keys()
    return ["say", "conclude"] if all_have_spoken else ["say"]


async def _pick(role: ModelRole, purpose: str, question: str, options: dict[str, str]) -> str:
    """Return one of the options' keys. A single option needs no model call."""
    if len(options) == 1:
        return next(iter(options))
    request = "\n".join([question, *(f"{name}: {meaning}" for name, meaning in options.items())])
    choice = await role.decide(purpose, request, object_schema(choice=enum_schema(options)))
    return str(choice["choice"])


async def _assign_one_each(role: ModelRole, floor: TurnOptions, members: Sequence[str]) -> Assign:
    tasks: dict[str, list[Task]] = {}
    for member in members:
        request = (
            f"Write one short task towards the goal for {member} "
            f"({role.work.members[member]}). Begin it with a verb."
        )
        choice = await role.decide(f"task {member}", request, object_schema(task=STRING_SCHEMA))
        tasks.setdefault(ANYONE if floor.announces else member, []).append(Task(choice["task"]))
    return Assign(tasks)


def _reassign_failed_task(work: Work, members: Sequence[str]) -> Assign | None:
    """Give a task that has failed once one more try, with another member."""
    tries_by_text: dict[str, list[TaskRecord]] = {}
    for task in work.tasks.values():
        tries_by_text.setdefault(task.text, []).append(task)
    for first, *later in tries_by_text.values():
        substitutes = [member for member in members if member != first.to]
        if first.status == "failed" and substitutes and not later:
            return Assign({substitutes[0]: first.text})
    return None


async def _say(role: ModelRole, floor: TurnOptions) -> Say:
    listeners = other_listeners(role.work, floor) or floor.listeners
    descriptions = {listener.handle: listener.description for listener in listeners}
    to = await _pick(role, "listener", "Who should speak next?", descriptions)
    return Say(await role.speak("say", f"Write your message to {to}, in a few sentences."), to)


async def _conclude(role: ModelRole, floor: TurnOptions) -> Conclude | Decline:
    """Conclude with the members' results as they stand, since retelling would spoil them.

    The model writes only if there is no result, or if that was rejected.
    """
    work = role.work
    if work.attempt > 1 or not floor.has_result:
        reply = await role.draft()
        return reply if isinstance(reply, Decline) else role.to_conclusion(reply)
    results = [task.answer or "" for task in work.tasks.values() if task.status == "done"]
    return role.to_conclusion("\n\n".join(results)) if len(results) > 1 else Conclude()
