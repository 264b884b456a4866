"""Take a capable model's turn: show it a menu of the legal moves, and read its choice."""

import json
from typing import Any

from moothall.agents import recruitment
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.members import other_listeners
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
_FIELDS_BY_MOVE: dict[str, JsonObject] = {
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


async def take_turn(role: ModelRole, floor: TurnOptions) -> AnyMove:
    """Return the model's move. It is asked again only after a question or a fruitless search."""
    work = role.work
    menu = _build_menu(work, floor)
    notes: list[str] = []
    while True:
        choice = await _choose(role, menu, notes)
        if choice["move"] == "ask":
            question = choice.get("text", "")
            notes.append(f"You asked: {question}\nThe reply: {work.ask(question)}")
        elif choice["move"] == "recruit":
            plan = await recruitment.plan_for_skills(work, choice.get("skills", []))
            if plan.chosen:
                return await plan.invite(work)
            notes.append(plan.missing_message)
            del menu["recruit"]
        else:
            return _parse_move(role, choice)


async def _choose(role: ModelRole, menu: dict[str, str], notes: list[str]) -> dict[str, Any]:
    move_fields: dict[str, Json] = {}
    for move in menu:
        move_fields |= _FIELDS_BY_MOVE[move]
    schema = object_schema(["move"], move=enum_schema(menu), **move_fields)
    options = (f"{move}: {explanation}" for move, explanation in menu.items())
    question = "\n".join([*notes, "Make one move.", *options])
    return await role.decide(f"move {len(notes) + 1}", question, schema)


def _build_menu(work: Work, floor: TurnOptions) -> dict[str, str]:
    """Return an explanation of each move that is legal and makes sense."""
    listeners = ", ".join(listener.handle for listener in other_listeners(work, floor))
    may_conclude = "conclude" in work.moves
    menu = {}
    if "say" in work.moves and (listeners or not may_conclude):
        menu["say"] = f"Say `text`, and pass the floor `to` one of: {listeners or 'yourself'}."
    if "assign" in work.moves and len(floor.members) > 1:
        menu["assign"] = _explain_assign(floor)
    if "wait" in work.moves:
        menu["wait"] = "Rest until the tasks in `names` have ended, or all if you name none."
    if "invite" in work.moves:
        menu["recruit"] = "Bring in agents for `skills` that the room lacks, each in a few words."
    if "ask" in work.moves:
        menu["ask"] = (
            "Put the question `text` to the asker, only if you cannot go on without the reply."
        )
    if may_conclude:
        menu["conclude"] = _explain_conclude(work, floor)
    if may_conclude and "decline" in work.moves:
        menu["decline"] = "Give up, with the reason in `text`, only if the goal is impossible."
    return menu


def _explain_assign(floor: TurnOptions) -> str:
    assignee = ANYONE if floor.announces else f"a member or {ANYONE}"
    text = (
        f"Give out `tasks`, each `to` {assignee}, for whom the members bid. They run at once, "
        "unless one comes `after` another's `name`. "
    )
    if checks := ", ".join([*floor.checks, *floor.task_checks]):
        text += f"A task can carry `checks` out of: {checks}. "
    return f"{text}The talk rests until they end, unless `wait` is false."


def _explain_conclude(work: Work, floor: TurnOptions) -> str:
    text = "Put forward `text` as the whole answer to the goal."
    if schema := work.context.brief.output:
        text += f" It is JSON with this schema: {json.dumps(schema)}"
    if floor.has_result:
        text += " With no text, it is the result of `task`, or else the last one."
    return text


def _parse_move(role: ModelRole, choice: dict[str, Any]) -> AnyMove:
    text = choice.get("text", "")
    to = choice.get("to") or None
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
    if text.strip():
        return role.to_conclusion(text)
    return Conclude(task=choice.get("task") or None)
