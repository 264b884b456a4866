"""A small model's turn. Code narrows each decision, and the model is asked only what is left."""

from collections.abc import Sequence

from moothall.agents import recruitment
from moothall.agents.llm.model_role import ModelRole
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.board import TaskRecord
from moothall.protocol.work.moves import ANYONE, AnyMove, Assign, Conclude, Decline, Say, Task, Wait
from moothall.runtime.work import Work

_MEANINGS = {
    "say": "More needs to be said or asked.",
    "conclude": "The goal can be answered now.",
}
_MOST_TASKS = 4


async def take_turn(voice: ModelRole, floor: TurnOptions) -> AnyMove:
    work = voice.work
    others = [member for member in work.members if member != work.brief.member]
    if "wait" in work.moves:
        return Wait()
    alone = "invite" in work.moves and not others
    if alone and (plan := await recruitment.plan_by_search(work)).chosen:
        return await plan.invite(work)
    if "assign" in work.moves and others:
        if not work.tasks:
            return await _divide(voice, floor, others[:_MOST_TASKS])
        if second_try := _reassign(work, others):
            return second_try
    meanings = {move: _MEANINGS[move] for move in _sensible(work, floor)}
    if await _pick(voice, "move", "What is your next move?", meanings) == "conclude":
        return await _conclude(voice, floor)
    listeners = {one.handle: one.description for one in floor.listeners}
    if len(listeners) > 1:
        listeners.pop(work.brief.member, None)
    to = await _pick(voice, "listener", "Who should speak next?", listeners)
    return Say(await voice.speak("say", f"Write your message to {to}, in a few sentences."), to)


def _sensible(work: Work, floor: TurnOptions) -> list[str]:
    """Talk comes before a conclusion, and finished tasks lead straight to one."""
    talk = "say" in work.moves and any(one.handle != work.brief.member for one in floor.listeners)
    if "conclude" not in work.moves:
        return ["say"]
    if work.tasks or not talk:
        return ["conclude"]
    if work.attempt > 1:  # a rejected result goes back to its author; one's own words do not
        return ["say" if floor.has_result else "conclude"]
    heard = {message.speaker for message in work.history} >= work.members.keys()
    return ["say", "conclude"] if heard else ["say"]


async def _pick(voice: ModelRole, purpose: str, question: str, options: dict[str, str]) -> str:
    if len(options) == 1:
        return next(iter(options))
    listed = "\n".join([question, *(f"{name}: {about}" for name, about in options.items())])
    return str(
        (await voice.decide(purpose, listed, object_schema(choice=enum_schema(options))))["choice"]
    )


async def _divide(voice: ModelRole, floor: TurnOptions, others: Sequence[str]) -> Assign:
    tasks: dict[str, list[Task]] = {}
    for member in others:
        request = (
            f"Write one short task towards the goal for {member} "
            f"({voice.work.members[member]}). Begin it with a verb."
        )
        text = (await voice.decide(f"task {member}", request, object_schema(task=STRING_SCHEMA)))[
            "task"
        ]
        tasks.setdefault(ANYONE if floor.announces else member, []).append(Task(text))
    return Assign(tasks)


def _reassign(work: Work, others: Sequence[str]) -> Assign | None:
    """A task that failed gets one more try, with another member."""
    tries: dict[str, list[TaskRecord]] = {}
    for task in work.tasks.values():
        tries.setdefault(task.text, []).append(task)
    for first, *later in tries.values():
        spare = [member for member in others if member != first.to]
        if first.status == "failed" and spare and not later:
            return Assign({spare[0]: first.text})
    return None


async def _conclude(voice: ModelRole, floor: TurnOptions) -> Conclude | Decline:
    """It would only spoil the results in retelling them, so it writes only when that is needed."""
    work = voice.work
    results = [task.answer or "" for task in work.tasks.values() if task.status == "done"]
    if work.attempt > 1 or not floor.has_result:
        reply = await voice.draft()
        return reply if isinstance(reply, Decline) else voice.to_conclusion(reply)
    return voice.to_conclusion("\n\n".join(results)) if len(results) > 1 else Conclude()
