"""Take a model's turn: show it the menu, and make a move of its choice."""

from itertools import count
from typing import Any

from moothall.agents import quotes, recruitment
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.turns.menu import Menu
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.moves import AnyMove, Assign, Conclude, Decline, Say, Task, Wait
from moothall.runtime.prompts.tuning import tuning_for


async def take_turn(role: ModelRole, floor: TurnOptions) -> AnyMove:
    """Return the model's move. It is asked again only after a question or a fruitless search."""
    work = role.work
    looks_up = bool(role.toolbox and role.toolbox.source_tools)
    quotable = None if looks_up and role.calls_tools else list(_quotable(role))
    last_question = role.findings.last_question if role.findings else None
    menu = Menu(work, floor, tuning_for(role.model), quotable, last_question)
    notes: list[str] = []
    while True:
        choice = await _choose(role, menu, notes)
        choice |= menu.options[choice["move"]].settled
        if choice["move"] == "ask":
            question = choice.get("text", "")
            notes.append(f"You asked: {question}\nThe reply: {work.ask(question)}")
        elif choice["move"] == "recruit":
            plan = await recruitment.plan_for_skills(role, choice.get("skills", []))
            if plan.chosen:
                return await plan.invite(work)
            notes.append(plan.missing_message)
            del menu.options["recruit"]
        else:
            return await _to_move(role, floor, choice)


async def _choose(role: ModelRole, menu: Menu, notes: list[str]) -> dict[str, Any]:
    (move, first), *others = menu.options.items()
    if not (others or first.fields):
        return {"move": move}
    question = "\n".join([*notes, menu.question])
    return await role.decide(f"move {len(notes) + 1}", question, menu.schema)


async def _to_move(role: ModelRole, floor: TurnOptions, choice: dict[str, Any]) -> AnyMove:
    text = choice.get("text", "")
    to = choice.get("to") or None
    match choice["move"]:
        case "say":
            return Say(quotes.with_quotes(text, _quotable(role), choice.get("quote", ())), to)
        case "decline":
            return Decline(text[:2000])
        case "wait":
            return Wait(choice.get("names") or None, to=to)
        case "assign":
            return Assign(_tasks_by_member(role, choice), choice.get("wait", True), to=to)
        case "deliver":
            return _deliver(role, list(dict.fromkeys(choice.get("names", ()))))
    if text.strip():
        return role.to_conclusion(text)
    if floor.has_result and not tuning_for(role.model).bounds_replies:
        return Conclude()
    reply = await role.write_conclusion()
    return role.read_decline(reply) or role.to_conclusion(reply)


def _quotable(role: ModelRole) -> dict[str, str]:
    return quotes.quotable(role.work, role.sources)


def _tasks_by_member(role: ModelRole, choice: dict[str, Any]) -> dict[str, list[Task]]:
    free_names = (f"part-{n}" for n in count(1) if f"part-{n}" not in role.work.tasks)
    earlier: list[str] = []
    tasks: dict[str, list[Task]] = {}
    for task in choice.get("tasks", []):
        if choice.get("in_order"):
            task |= {"name": next(free_names), "after": tuple(earlier)}
            earlier.append(task["name"])
        tasks.setdefault(task.pop("to"), []).append(Task(**task))
    return tasks


def _deliver(role: ModelRole, names: list[str]) -> Conclude:
    """Put forward the results of these tasks. The hub says what is wrong with a name."""
    tasks = role.work.tasks.values()
    results = {task.name: task.answer for task in tasks if task.status == "done"}
    if unknown := [name for name in names if name not in results]:
        return Conclude(task=unknown[0])
    if len(names) > 1:
        return role.to_conclusion("\n\n".join(filter(None, map(results.get, names))))
    return Conclude(task=names[0] if names else None)
