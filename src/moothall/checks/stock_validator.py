"""The hub's stock validator, which runs whichever stock check its work describes."""

from moothall import checks
from moothall.checks.check import Check
from moothall.errors import SetupError
from moothall.protocol.team.cards import STOCK_VALIDATOR, Card
from moothall.protocol.work import terms
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work


class StockValidator:
    """The agent that runs a check on behalf of a team that names it in `by`."""

    name = STOCK_VALIDATOR
    card = Card(
        handle=name,
        name=name,
        description="Checks drafts by rule, by running them in a sandbox, or by a model",
        skills=(
            "contains",
            "regex",
            "max_words",
            "json_schema",
            "python_tests",
            "command",
            "judge",
            "safe",
        ),
        kind="validator",
        takes_terms=True,
    )

    def fingerprint(self) -> object:
        return self.name

    async def prepare(self, resources: RunResources) -> None:
        pass

    async def perform(self, work: Work) -> object:
        return await build_check(work.context.brief.terms).perform(work)


def build_check(wanted: terms.Terms | None) -> Check:
    """Return the check that the terms describe."""
    # Spelt out, so that no client can reach an option that names a path or lifts a limit.
    match wanted:
        case terms.ContainsTerms():
            return checks.Contains(text=wanted.text)
        case terms.RegexTerms():
            return checks.Regex(pattern=wanted.pattern)
        case terms.MaxWordsTerms():
            return checks.MaxWords(limit=wanted.limit)
        case terms.JsonSchemaTerms():
            return checks.JsonSchema(schema=wanted.shape)
        case terms.PythonTestsTerms():
            return checks.PythonTests(source=wanted.source, input=wanted.input)
        case terms.CommandTerms():
            return checks.Command(
                run=wanted.run, input=wanted.input, saves=wanted.saves, fixes=wanted.fixes
            )
        case terms.JudgeTerms():
            return checks.Judge(rubric=wanted.rubric)
        case terms.SafeTerms():
            return checks.Safe(also=wanted.also)
        case None:
            raise SetupError("The stock validator takes no tasks. Add `by: validator` to a check.")
