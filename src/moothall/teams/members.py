"""A team's members, as they are given in Python or written in a team file."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError, ValidationInfo

from moothall.agents.function import FunctionAgent
from moothall.agents.model import Agent, Profile
from moothall.reading.paths import folder_of
from moothall.reading.problems import Misplaced, first_problem, refuse_unknown_keys
from moothall.reading.symbols import load_symbol

Teammate = Agent | FunctionAgent


def as_teammate(given: object) -> Teammate:
    if isinstance(given, Teammate):
        return given
    if callable(given):
        return FunctionAgent(given)
    raise ValueError(f"{given!r:.60} is not an agent. Give an Agent, or a function of a Work.")


def read_members(given: Any, info: ValidationInfo) -> dict[str, Teammate]:
    """The members by display name, in order."""
    if not given or not isinstance(given, Mapping | list | tuple):
        raise ValueError("A team needs agents. In a file, write each as `NAME: {description: …}`.")
    members: dict[str, Teammate] = {}
    if not isinstance(given, Mapping):
        for member in map(as_teammate, given):
            if members.setdefault(member.name, member) is not member:
                raise ValueError(f"Two members are named {member.name}. Rename one.")
        return members
    for name, entry in given.items():
        try:
            members[str(name)] = _read_member(str(name), entry or {}, info)
        except ValidationError as error:
            where, message = first_problem(error)
            raise Misplaced([name, *where], message) from None
        except ValueError as error:
            raise Misplaced([name, *getattr(error, "where", ())], str(error)) from None
    return members


def _read_member(name: str, entry: object, info: ValidationInfo) -> Teammate:
    if isinstance(entry, str):
        entry = {"description": entry}
    if not isinstance(entry, Mapping):
        return as_teammate(entry)
    if "python" in entry:
        refuse_unknown_keys(entry, ["python"])
        return as_teammate(load_symbol(str(entry["python"]), folder_of(info)))
    refuse_unknown_keys(entry, [*Profile.model_fields, "python"])
    return Agent(name, **dict(Profile.model_validate(entry, context=info.context)))
