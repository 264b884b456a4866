"""The `agreement` check: the draft must come to what independent solutions come to."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self, TypeVar

from pydantic import Field, PositiveInt, model_validator

from moothall.checks.agreement import disputes
from moothall.checks.agreement.answers import (
    END_WITH_THE_ANSWER,
    MAX_WORDS,
    DataAnswers,
    ShortAnswers,
    announces_an_answer,
    read_answer,
)
from moothall.checks.agreement.interface import interface_of
from moothall.checks.agreement.observer import MAIN_FILE
from moothall.checks.agreement.programs import Comparison, Programs, write_inputs
from moothall.checks.agreement.solutions import Method, Pool, Tally, kept_for_room
from moothall.checks.judged.opinion import other_models
from moothall.checks.python_tests import PythonTests
from moothall.checks.sandboxed import EVIDENCE_LIMIT, SandboxedCheck
from moothall.errors import SetupError
from moothall.models.spec import ModelLadder, ModelSpec
from moothall.parsing.code.bindings import has_definitions, parse_python
from moothall.parsing.code.blocks import find_code_blocks
from moothall.parsing.code.held_back_tests import count_cases
from moothall.protocol.work.verdicts import EvidenceKind, Verdict
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Draft, Work

T = TypeVar("T")

_NOT_IN_A_WORKSPACE = "agreement cannot check a change to a workspace. Use `command: pytest -q`."
_TELLS_NOTHING = (
    "On these inputs the code mostly fails, or always gives the same, so it cannot be compared. "
    "Give tests."
)


class Agreement(SandboxedCheck):
    """Solutions that models write without seeing the draft behave as it does, or have its value."""

    key: ClassVar[str] = "agreement"
    kind: ClassVar[EvidenceKind] = "agreed"
    needs: PositiveInt = Field(default=2, kw_only=False)
    """How many solutions must agree with the draft. They must also outnumber any rival group."""
    samples: Annotated[int, Field(ge=1, le=100)] = 6
    """The most solutions that are written for one question, over all of its drafts."""
    model: ModelLadder | None = None
    """The models that write them, in turn. By default, the team's other than the author's."""
    compare: Literal["auto", "code", "answer", "data"] = "auto"
    """What of the draft is compared. `auto` takes its data, or else its Python, or its answer."""
    tests: str | None = None
    """The input that holds tests, which a solution must pass to count."""
    enough_tests: PositiveInt = 6
    """With this many cases in `tests`, it abstains, if an earlier check has passed the draft."""
    asks: bool = False
    """If programs fall into two camps, the asker is asked about one input on which they differ."""

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        if self.samples < self.needs:
            raise ValueError(f"{self.needs} of {self.samples} cannot agree. Raise `samples`.")
        return self

    async def prepare(self, resources: RunResources) -> None:
        if resources.has_workspace:
            raise SetupError(_NOT_IN_A_WORKSPACE)
        if self.files or self.interpreter:
            await super().prepare(resources)
        for model in resources.model_specs(self.model):
            await resources.open_model(model)

    async def examine(self, draft: Draft, work: Work) -> Verdict:
        if work.context.copy:
            raise SetupError(_NOT_IN_A_WORKSPACE)
        compared = _what_to_compare(draft) if self.compare == "auto" else self.compare
        if compared == "code":
            return await super().examine(draft, work)
        if compared == "data":
            if draft.data is None:
                return Verdict("reject", "The draft has no data. Give the answer as JSON.")
            return await self._compare_values(DataAnswers(work, draft), draft.data, work, "data")
        answer = read_answer(draft.text, draft.question)
        if answer is None:
            return Verdict("reject", f"The draft has no short answer. {END_WITH_THE_ANSWER}")
        if len(draft.text.split()) > MAX_WORDS:
            work.context.disclose(unseen=["the draft's working, apart from the answer it comes to"])
        return await self._compare_values(ShortAnswers(work, draft), answer, work, "answer")

    async def examine_files(self, files: Mapping[str, bytes], draft: Draft, work: Work) -> Verdict:
        tests = draft.inputs.get(self.tests or "", "")
        if (cases := count_cases(tests)) >= self.enough_tests:
            return _abstain(f"The tests have {cases} cases, so no other solution was written.")
        if work.context.resources.isolation == "monty":
            return _abstain("Monty cannot compare programs. Start Docker or Podman.")
        program = parse_python(files.get(MAIN_FILE, b"").decode(errors="replace"))
        if not (program and program.body):
            return Verdict("reject", f"The draft has no valid Python for {MAIN_FILE}. Correct it.")

        request = "\n".join([draft.question, *draft.inputs.values()])
        interface = interface_of(program, request)
        kept = kept_for_room(work, f"code {interface.names}", Comparison)
        if kept.inputs is None:
            answered = (each.key for each in work.context.brief.replies)
            known = "\n".join([*answered, tests, draft.question])
            [(model, _), *_] = await self._solvers(work)
            kept.inputs = await write_inputs(work, model, interface, known)
        if kept.inputs is None:
            return _abstain("The model wrote no input to call the code with. Give tests.")
        must_pass = self._python_tests if count_cases(tests) else None
        programs = Programs(self, work, draft, interface, kept.inputs, must_pass, kept)
        return await self._compare_programs(programs, files)

    async def _compare_values(self, method: Method[T], value: T, work: Work, what: str) -> Verdict:
        tally = await self._decide(kept_for_room(work, what, Pool[T]), method, value, work)
        if tally.supports(self.needs):
            return _pass(tally, f"come to the same {what}", work)
        if not tally.favours_rivals(self.needs):
            return _undecided(tally)
        reason = "Worked out independently, the request has another answer. Work it out afresh."
        return Verdict("reject", reason, suggestion=END_WITH_THE_ANSWER if what == "answer" else "")

    async def _compare_programs(self, programs: Programs, files: Mapping[str, bytes]) -> Verdict:
        work = programs.work
        kept = programs.kept
        ours, output = await programs.observe(files)
        if not ours:
            return Verdict("reject", "The code does not run.", evidence=output[-EVIDENCE_LIMIT:])
        if all(outcome.kind == "unknown" for outcome in ours.values()):
            return _abstain("The code's results are random or opaque, and cannot be compared.")
        while True:
            if fault := kept.find_disobedience(ours):
                return Verdict("reject", fault)
            tally = await self._decide(kept.pool, programs, ours, work, stops_at_split=self.asks)
            rivals = [each.value for each in tally.rivals]
            disputed = disputes.find_disputed(programs.inputs, ours, rivals)
            if not (self.asks and disputed and tally.is_split):
                break
            kept.settle(disputed, disputes.ask_asker(work, disputed, ours, rivals))

        if tally.supports(self.needs):
            count = min(programs.inputs.count_compared(ours, each.value) for each in tally.allies)
            return _pass(tally, f"behave as it does on {count} inputs", work)
        if not (disputed and tally.favours_rivals(self.needs)):
            is_comparable = programs.agree(ours, ours)
            return _undecided(tally) if is_comparable else _abstain(_TELLS_NOTHING)
        # What the others give stays unsaid: an author that copied it would no longer be a witness.
        ours_there = disputes.describe(disputed, ours[disputed])
        reason = f"In your code, {ours_there}. Code that was written independently does not."
        return Verdict(
            "reject", reason, suggestion="Read the request again with that input in mind."
        )

    async def _decide(
        self,
        pool: Pool[T],
        method: Method[T],
        value: T,
        work: Work,
        *,
        stops_at_split: bool = False,
    ) -> Tally[T]:
        solvers = await self._solvers(work)
        return await pool.decide(
            method,
            value,
            solvers,
            needs=self.needs,
            samples=self.samples,
            stops_at_split=stops_at_split,
        )

    async def _solvers(self, work: Work) -> list[tuple[ModelSpec, str]]:
        """Return the models that write solutions, with their names."""
        resources = work.context.resources
        own = resources.model_specs(self.model) if self.model else ()
        models = own or [each async for each in other_models(work)] or [resources.strongest_model()]
        return [(model, (await resources.open_model(model)).spec.name) for model in models]

    @property
    def _python_tests(self) -> PythonTests:
        """The check of `tests`. It is hidden, since a solution that is no draft cannot cheat."""
        shared = {name: getattr(self, name) for name in ("files", "interpreter", "limits")}
        return PythonTests(input=self.tests, hidden=True, **shared)


def _what_to_compare(draft: Draft) -> Literal["code", "answer", "data"]:
    if draft.data is not None:
        return "data"
    blocks = [block for block in find_code_blocks(draft.text) if block.language in ("py", "")]
    is_program = any(file.name.endswith(".py") for file in draft.artifacts) or any(
        map(has_definitions, [draft.text, *(block.code for block in blocks)])
    )
    # A script that leads up to "The answer is 12" is only the working.
    return "code" if is_program and not announces_an_answer(draft.text) else "answer"


def _pass(tally: Tally[T], how: str, work: Work) -> Verdict:
    work.context.disclose(models=[each.model for each in tally.allies])  # some wrote earlier
    written = f"Of {tally.written} solutions that were written without the draft"
    return Verdict("pass", f"{written}, {len(tally.allies)} {how}.", score=tally.share)


def _undecided(tally: Tally[T]) -> Verdict:
    return Verdict(
        "inconclusive",
        f"The {tally.written} solutions that were written without the draft settle on no result. "
        "Make the request more exact, or use a stronger model.",
    )


def _abstain(reason: str) -> Verdict:
    return Verdict("inconclusive", reason, abstains=True)
