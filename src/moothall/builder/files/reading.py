"""Read a team from a browser's text: as a team to run, or as the mistakes that are in it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from moothall.builder.files.screening import Screening
from moothall.builder.offer import BuilderOffer
from moothall.builder.views import Mistake
from moothall.config.problems import Problem, all_problems
from moothall.config.yaml_file import LineError, YamlFile
from moothall.errors import SetupError
from moothall.protocol.values import sha256
from moothall.teams.catalogue import TEAM_FILE
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.team import team_from_options
from moothall.tools.core.tool import Tool

TEXT_PREFIX = "text:"


class MistakenTeam(SetupError):
    """A text is no team that could be run here."""

    def __init__(self, mistakes: Sequence[Mistake]) -> None:
        super().__init__("\n".join(f"Line {each.line}: {each.message}" for each in mistakes))
        self.mistakes = list(mistakes)


def source_of(text: str) -> str:
    """Return the name under which a text is stored and run."""
    return TEXT_PREFIX + sha256(text.encode())[:32]


def read_team(text: str, offer: BuilderOffer, own_tools: Mapping[str, Tool]) -> LoadedTeam:
    """Return the team, or raise MistakenTeam. Without `own_tools`, it is fit only to compile."""
    try:
        file = YamlFile(Path(TEAM_FILE), text=text)
    except LineError as error:
        raise MistakenTeam([Mistake(where=(), line=error.line, message=error.advice)]) from None
    except SetupError as error:
        raise MistakenTeam([Mistake(where=(), line=1, message=str(error))]) from None

    screening = Screening(offer, own_tools)
    options = screening.team(file.data)
    problems = screening.problems
    try:
        if not problems:
            team = team_from_options(options)
            problems = _over_budget(team, offer)
        if not problems:
            team.compile(None)
            return _within_budget(team, offer)
    except ValidationError as error:
        problems = all_problems(error)
    except SetupError as error:
        problems = [Problem((), str(error))]
    raise MistakenTeam(
        [Mistake(where=where, line=file.line_of(where), message=why) for where, why in problems]
    )


def _over_budget(team: LoadedTeam, offer: BuilderOffer) -> list[Problem]:
    budget = team.spec.budget
    return [
        Problem(("budget", limit), f"This hub allows a team at most {most:g} for `{limit}`.")
        for limit, most in offer.budget
        if limit in budget.model_fields_set and getattr(budget, limit) > most
    ]


def _within_budget(team: LoadedTeam, offer: BuilderOffer) -> LoadedTeam:
    """Hold the team to the limits that the operator has set, where it has set none of its own."""
    budget = team.spec.budget
    unset = offer.budget.model_fields_set - budget.model_fields_set
    limits = {name: min(getattr(budget, name), getattr(offer.budget, name)) for name in unset}
    return team.with_budget(limits)
