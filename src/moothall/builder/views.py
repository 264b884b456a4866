"""What the hub sends about the builder: its forms, a text's mistakes, and saved teams."""

from moothall.protocol.log.directory import Input
from moothall.protocol.log.facts import Status
from moothall.protocol.log.saved_teams import TeamSaved
from moothall.protocol.team.charter import Charter
from moothall.protocol.values import JsonObject, Value
from moothall.protocol.work.spending import Usage


class Form(Value):
    """The keys of one part of a team file."""

    description: str
    fields: dict[str, JsonObject]
    """The JSON Schema of each key."""
    main: str | None
    """For a check, a tool or a strategy: the key whose value can stand beside the kind's name."""


class Forms(Value):
    """All that a team from a browser may have."""

    team: Form
    budget: Form
    input: Form
    step: Form
    members: dict[str, Form]
    checks: dict[str, Form]
    tools: dict[str, Form]
    strategies: dict[str, Form]


class Starter(Value):
    """A template, as a text to start from."""

    name: str
    description: str
    text: str


class Palette(Value):
    """What the builder offers."""

    forms: Forms
    starters: list[Starter]
    drafter: str
    """The team that answers a sentence with a team file."""


class UnlistedTeam(Value):
    """A team without a card: a template, or a text on trial."""

    source: str
    """Give it as the `team` of a new room."""
    name: str
    description: str
    goal: str
    inputs: dict[str, Input]
    redact: tuple[str, ...]


class Mistake(Value):
    """Something that keeps a text from being run."""

    where: tuple[str | int, ...]
    """The keys and positions that lead to it."""
    line: int
    message: str


class Review(Value):
    """A text's mistakes or, if it has none, its team."""

    mistakes: list[Mistake]
    team: UnlistedTeam | None = None
    charter: Charter | None = None


class Case(Value):
    """A past room's goal, to try versions of a team on."""

    room: str
    goal: str
    expected: str
    """A number, or words that a right answer has. If it is empty, any delivered answer is right."""


class SavedTeam(Value):
    """A team that was made in the builder."""

    handle: str
    versions: list[TeamSaved]
    """Oldest first."""
    offered: int | None
    """The number of the version that the hub offers."""
    cases: list[Case] = []
    """Left out of lists."""


class CaseResult(Value):
    """What a version of a team made of a case."""

    case: str
    room: str
    status: Status
    right: bool | None
    """Absent unless it delivered."""
    caught: list[str]
    """For each verdict that rejected a draft, the name of its check."""
    usage: Usage
