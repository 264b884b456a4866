"""A capable model's turn: one call gives the whole move."""

import json
from typing import Any

from moothall.agents import recruitment
from moothall.agents.llm.model_role import ModelRole
from moothall.models.json_schemas import STRING_SCHEMA, enum_schema, object_schema
from moothall.protocol.values import Json, JsonObject
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.moves import ANYONE, AnyMove, Assign, Conclude, Decline, Say, Task, Wait
from moothall.runtime.work import Work

_NAMES: JsonObject = {"type": "array", "items": STRING_SCHEMA}
_TASK = object_schema(
    ["to", "text"],
    to=STRING_SCHEMA,
    text=STRING_SCHEMA,
    name=STRING_SCHEMA,
    after=_NAMES,
    checks=_NAMES,
)
_USES: dict[str, JsonObject] = {
    "say": {"text": STRING_SCHEMA, "to": STRING_SCHEMA},
    "assign": {
        "tasks": {"type": "array", "items": _TASK},
        "wait": {"type": "boolean"},
        "to": STRING_SCHEMA,
    },
    "wait": {"names": _NAMES, "to": STRING_SCHEMA},
    "recruit": {"skills": _NAMES},
    "ask": {"text": STRING_SCHEMA},
    "conclude": {"text": STRING_SCHEMA, "task": STRING_SCHEMA},
    "decline": {"text": STRING_SCHEMA},
}


async def take_turn(voice: ModelRole, floor: TurnOptions) -> AnyMove:
    work, menu, asides = voice.work, _menu(voice.work, floor), list[str]()
    while True:  # only a reply from the asker, or a search that found nobody, brings another call
        used: dict[str, Json] = {k: v for move in menu for k, v in _USES[move].items()}
        options = (f"{move}: {how}" for move, how in menu.items())
        question = "\n".join([*asides, "Make one move.", *options])
        shape = object_schema(["move"], move=enum_schema(menu), **used)
        choice = await voice.decide(f"move {len(asides) + 1}", question, shape)
        if choice["move"] == "ask":
            asked = choice.get("text", "")
            asides.append(f"You asked: {asked}\nThe reply: {work.ask(asked)}")
        elif choice["move"] != "recruit":
            return _move(voice, choice)
        elif (plan := await recruitment.plan_for_skills(work, choice.get("skills", []))).chosen:
            return await plan.invite(work)
        else:
            asides.append(plan.missing_message)
            del menu["recruit"]


def _menu(work: Work, floor: TurnOptions) -> dict[str, str]:
    listeners = [one.handle for one in floor.listeners if one.handle != work.brief.member]
    checks = ", ".join([*floor.checks, *floor.task_checks])
    shape = work.brief.output and f" It is JSON with this schema: {json.dumps(work.brief.output)}"
    menu = {
        "say": (listeners or "conclude" not in work.moves)
        and f"Say `text`, and pass the floor `to` one of: {', '.join(listeners) or 'yourself'}.",
        "assign": len(floor.members) > 1
        and (
            f"Give out `tasks`, each `to` {'' if floor.announces else 'a member or '}{ANYONE}, for "
            "whom the members bid. They run at once, unless one comes `after` another's `name`. "
            + (f"A task can carry `checks` out of: {checks}. " if checks else "")
            + "The talk rests until they end, unless `wait` is false."
        ),
        "wait": "Rest until the tasks in `names` have ended, or all if you name none.",
        "recruit": "Bring in agents for `skills` that the room lacks, each in a few words.",
        "ask": "Put the question `text` to the asker, only if you cannot go on without the reply.",
        "conclude": f"Put forward `text` as the whole answer to the goal.{shape or ''}"
        + " With no text, it is the result of `task`, or else the last one." * floor.has_result,
        "decline": "conclude" in work.moves
        and "Give up, with the reason in `text`, only if the goal is impossible.",
    }
    legal = {"recruit" if move == "invite" else move for move in work.moves}
    return {
        move: how for move, how in menu.items() if move in legal and isinstance(how, str) and how
    }


def _move(voice: ModelRole, choice: dict[str, Any]) -> AnyMove:
    text, to = choice.get("text", ""), choice.get("to") or None
    match choice["move"]:
        case "say":
            return Say(text, to)
        case "decline":
            return Decline(text[:2000])
        case "wait":
            return Wait(choice.get("names") or None, to=to)
        case "assign":
            tasks: dict[str, list[Task]] = {}
            for task in choice.get("tasks", []):
                tasks.setdefault(task.pop("to"), []).append(Task(**task))
            return Assign(tasks, choice.get("wait", True), to=to)
    return voice.to_conclusion(text) if text.strip() else Conclude(task=choice.get("task") or None)
