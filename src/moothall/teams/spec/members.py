"""Parse a team's members, as they are given in Python or written in a team file."""

from collections.abc import Mapping
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, runtime_checkable

from pydantic import BeforeValidator, ValidationError, ValidationInfo
from typing_extensions import TypeAliasType

from moothall.adapters import loader
from moothall.adapters.frameworks import adapter_for
from moothall.agents.function_agent import FunctionAgent
from moothall.agents.lead import Lead
from moothall.agents.model_agent import Agent, AgentOptions
from moothall.agents.person import Person
from moothall.config.entries import described_as
from moothall.config.options import Options, written_as
from moothall.config.paths import base_folder
from moothall.config.problems import NestedProblem, first_problem, require_known_keys
from moothall.errors import SetupError
from moothall.formats.profiles import read_profiles
from moothall.protocol.team.cards import Card, Handle
from moothall.runtime.executor import Executor
from moothall.tools.mcp.config import Servers
from moothall.tools.mcp.servers import McpServers

_OTHER_KEYS = ("hub", "team", "human")


@runtime_checkable
class LocalMember(Executor, Protocol):
    """A member whose work this process does: an Agent, a function, a person, a check or a Team."""

    @property
    def card(self) -> Card: ...

    def fingerprint(self) -> object:
        """Return JSON that changes when the member's behaviour does."""


class HubMember(Options):
    """An agent that is registered on the hub, and runs wherever its owner runs it."""

    hub: Handle
    """Its handle."""

    @property
    def card(self) -> Card:
        return Card(handle=self.hub, name=self.hub)

    def fingerprint(self) -> object:
        return self.hub


class Human(Options):
    """You, the asker."""

    human: Annotated[Literal[True], written_as("`human: true`")]
    """Each piece of its work is a question to you."""
    description: str = ""
    """What the others may ask of you."""

    def named(self, name: str) -> Person:
        return Person(name, self.description)


class Modelled(AgentOptions):
    """A model with instructions. In place of the mapping, its description will do."""

    lead: bool = False
    """It forms a team for the goal."""
    mcpServers: Servers | None = None
    """The tool of that name, written beside `tools` as editors write it."""
    profiles: Path | None = None
    """A table with a member in each row. The other keys apply to all."""


class SubTeam(Options):
    """A sub-team, which may also be written out in place."""

    team: str | Path
    """A team file, or a template's name."""


def as_local_member(given: object) -> LocalMember:
    """Return an agent as it is, and wrap a function or another framework's agent."""
    if isinstance(given, LocalMember):
        return given
    if adapter_for(given):
        return loader.adapt(given)
    if callable(given):
        return FunctionAgent(given)
    raise SetupError(
        f"{given!r:.60} is not an agent. Give an Agent, a Team, a check, a function of a Work, "
        "or an agent of a framework that has an adapter."
    )


def as_member(given: object) -> LocalMember | HubMember:
    """Like `as_local_member`, but also accept `{"hub": HANDLE}` and `{"human": True}`."""
    if isinstance(given, Mapping) and "hub" in given:
        return HubMember.model_validate(given)
    if isinstance(given, Mapping) and "human" in given:
        return Human.model_validate(given).named("asker")
    return given if isinstance(given, HubMember) else as_local_member(given)


def parse_members(given: Any, info: ValidationInfo) -> dict[str, LocalMember | HubMember]:
    """Return the members by display name, in order, from a list of agents or a mapping."""
    if not given and info.field_name == "reserves":
        return {}
    if not given or not isinstance(given, Mapping | list | tuple):
        raise ValueError("A team needs agents. In a file, write each as `NAME: {description: …}`.")
    members: dict[str, LocalMember | HubMember] = {}
    if not isinstance(given, Mapping):
        for member in map(as_member, given):
            if members.setdefault(member.card.name, member) is not member:
                raise ValueError(f"Two members are named {member.card.name}. Rename one.")
        return members
    for name, entry in given.items():
        try:
            for member_name, options in _expand_profiles(str(name), entry or {}, info).items():
                if member_name in members:
                    raise ValueError(f"Two members are named {member_name}. Rename one.")
                members[member_name] = _parse_member(member_name, options, info)
        except ValidationError as error:
            where, message = first_problem(error)
            raise NestedProblem([name, *where], message) from None
        except ValueError as error:
            raise NestedProblem([name, *getattr(error, "where", ())], str(error)) from None
    return members


MEMBER_KINDS: dict[str, type[Options]] = {
    "model": Modelled,
    **loader.ENTRY_KINDS,
    "hub": HubMember,
    "human": Human,
    "team": SubTeam,
}
"""The forms that a member's entry takes in a team file."""

Member = TypeAliasType(
    "Member",
    Annotated[
        LocalMember | HubMember,
        described_as(lambda: reduce(or_, MEMBER_KINDS.values(), str | None)),
    ],
)
Members = Annotated[dict[str, Member], BeforeValidator(parse_members)]


def _expand_profiles(name: str, entry: object, info: ValidationInfo) -> Mapping[str, object]:
    """Return entries by name: this one, or with `profiles` one for each row of that table."""
    if not (isinstance(entry, Mapping) and "profiles" in entry):
        return {name: entry}
    shared = {key: value for key, value in entry.items() if key != "profiles"}
    return read_profiles(base_folder(info) / Path(str(entry["profiles"])).expanduser(), shared)


def _parse_member(name: str, entry: object, info: ValidationInfo) -> LocalMember | HubMember:
    if isinstance(entry, str):
        entry = {"human": True} if entry == "human" else {"description": entry}
    if not isinstance(entry, Mapping) or "hub" in entry:
        return as_member(entry)
    if entry.keys() & loader.ENTRY_KINDS.keys():
        return as_local_member(loader.load_entry(name, entry, base_folder(info)))
    if "team" in entry or "agents" in entry:
        # Only `Team` can run a team, and it is built on this package, so it supplies the parser.
        assert info.context is not None
        return as_local_member(info.context["parse_sub_team"](name, entry, info))
    if "human" in entry:
        return Human.model_validate(entry).named(name)
    require_known_keys(entry, [*Modelled.model_fields, *loader.ENTRY_KINDS, *_OTHER_KEYS])
    profile = Modelled.model_validate(entry, context=info.context)
    options = {key: getattr(profile, key) for key in AgentOptions.model_fields}
    if profile.mcpServers:
        options["tools"] += (McpServers(servers=profile.mcpServers),)
    return (Lead if profile.lead else Agent)(name, **options)
