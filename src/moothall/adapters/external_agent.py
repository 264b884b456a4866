"""An agent from elsewhere as a member. It gets its work as one text, and gives back its answer."""

import asyncio
from dataclasses import replace
from typing import Protocol

from pydantic import PositiveFloat
from pydantic_core import to_json

from moothall.adapters.frameworks import Task
from moothall.adapters.usage import UsageReporter
from moothall.agents.llm import impossible_tasks, prompts
from moothall.agents.llm.mind import Mind
from moothall.agents.model_agent import Agent
from moothall.checks.judged.prompts import review_prompt
from moothall.config.options import Options
from moothall.errors import ModelError, MoothallError
from moothall.models.prompt import Prompt, list_unseen
from moothall.models.replies.finish_reasons import is_normal_finish
from moothall.models.replies.reasoning import strip_reasoning
from moothall.models.spec import ModelLadder
from moothall.parsing.code.layout import named_files
from moothall.parsing.verdicts import parse_verdict
from moothall.protocol.team.cards import Examples
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import Decline
from moothall.runtime.resources import RunResources
from moothall.runtime.tool_uses import read_author_tool_uses
from moothall.runtime.work import Work

_SECONDS_TO_STOP = 5


class Runner(Protocol):
    """It is given text alone, unless it has a true attribute `takes_files`.

    One that reports its model calls has a true attribute `calls_models`.
    """

    async def run(self, work: Work, task: Task) -> object: ...

    def fingerprint(self) -> object: ...


class ExternalAgentOptions(Options):
    """What is given here takes the place of the guest's own."""

    description: str = ""
    """What it does. Search and the other members go by this."""
    skills: tuple[str, ...] = ()
    """Short names for what it can do."""
    examples: Examples = ()
    """Up to 50 tasks that it is good for. Search learns from them."""
    model: ModelLadder | None = None
    """On a turn, the agent does the thinking, and this model makes a move of it. Without one, it
    can only speak, and conclude when it is asked to."""
    seconds: PositiveFloat = 600
    """For one task."""


class ExternalAgent:
    def __init__(self, runner: Runner, name: str, about: ExternalAgentOptions) -> None:
        self.name, self._runner, self._about = name, runner, about
        options = {
            key: getattr(about, key) for key in ("description", "skills", "examples", "model")
        }
        self._speaker = Agent(name, strategy=self._consult, **options)
        self.card = self._speaker.card

    def fingerprint(self) -> object:
        return [self._runner.fingerprint(), self._speaker.fingerprint()]

    async def prepare(self, kit: RunResources) -> None:
        if self._has_model(kit):
            await self._speaker.prepare(kit)

    async def perform(self, work: Work) -> object:
        if work.kind == "turn" and not work.draft and self._has_model(work.meter.resources):
            return await self._speaker.perform(work)
        if work.draft:
            prompt = review_prompt(work, "", await read_author_tool_uses(work))
            return _verdict(await self._ask(work, prompt), prompt.user_text)
        if work.poll:
            return Decline("It has no model to vote with.")
        if work.kind == "task":
            prompt = prompts.draft_prompt(work, "", form=None)
            return _with_files(await self._ask(work, prompt), work)
        request = "Write your next message." if "say" in work.moves else "Give the whole answer."
        answer = await self._ask(work, prompts.turn_prompt(work, "").with_question(request))
        return answer if isinstance(answer, Decline) else _text(answer)

    def _has_model(self, kit: RunResources) -> bool:
        return bool(self._about.model or kit.override)

    async def _consult(self, mind: Mind) -> object:
        """On a turn, the guest does the thinking, and the model only makes a move of it."""
        prompt = prompts.turn_prompt(mind.work, "").with_question(
            "What do you have to contribute now?"
        )
        if isinstance(answer := await self._ask(mind.work, prompt), Decline):
            return answer
        await mind.note(contribution := _text(answer))
        return f"You have worked this out. Build your move on it:\n{contribution}"

    async def _ask(self, work: Work, prompt: Prompt) -> object:
        parts = [
            prompt.system.strip(),
            *(passage.text for passage in prompt.passages),
            prompt.schema_instruction,
        ]
        text = "\n\n".join(filter(None, parts))
        if not getattr(self._runner, "takes_files", False):
            work.meter.disclose(unseen=_files_not_quoted(prompt))
        spending = UsageReporter(work, text)
        if getattr(self._runner, "calls_models", False):
            await spending.expect_calls()
        replies = _Replies()
        task = Task(text, work.goal, work.inputs, spending.spend, replies.ended)

        patience = asyncio.timeout(self._about.seconds)

        async def run() -> object:
            try:
                async with patience:
                    return await self._runner.run(work, task)
            except TimeoutError:
                if not patience.expired():
                    raise
                return Decline(f"It gave no answer within {self._about.seconds:g} seconds.")
            except RuntimeError as error:  # some frameworks put a whole traceback in it
                raise RuntimeError(str(error).partition("Traceback")[0]) from error
            finally:
                spending.close()

        running = asyncio.create_task(run())
        try:
            await spending.report_until_closed()
            if not patience.expired():
                await spending.expect_no_more()
            return replies.usable(await running, text)
        finally:
            if running.cancel():  # it may have a process to end, before this one does
                await asyncio.wait([running], timeout=_SECONDS_TO_STOP)


class _Replies:
    """Holds a guest's answer to the rules for a model's reply."""

    def __init__(self) -> None:
        self._cut_off: dict[str, object] = {}
        """The text of each reply that was cut off, with the reason."""

    def ended(self, reason: object, text: object) -> None:
        if not (reason and isinstance(text, str) and text.strip()):
            return
        if is_normal_finish(reason):
            self._cut_off.pop(text.strip(), None)
        else:
            self._cut_off[text.strip()] = reason

    def usable(self, answer: object, request: str) -> object:
        """The answer without reasoning. A cut-off reply matters only if it became the answer."""
        said = answer.text if isinstance(answer, Completion) else answer
        if not isinstance(said, str) or not said.strip():
            return answer
        for text, reason in self._cut_off.items():
            # A framework may put a prefix before the reply, or take one off.
            if said.strip().endswith(text) or text.endswith(said.strip()):
                raise ModelError(f"Its model's reply was cut off ({reason!s:.50}).")
        if not (text := strip_reasoning(said, request)).strip():
            raise ModelError("Its reply held reasoning and no answer.")
        return replace(answer, text=text) if isinstance(answer, Completion) else text


def _files_not_quoted(prompt: Prompt) -> list[str]:
    unreadable = list_unseen(prompt, prompt)
    return [*unreadable, *(file.name for file in prompt.files)]


def _text(answer: object) -> str:
    if isinstance(answer, Completion):
        return answer.text
    if isinstance(answer, str | None):
        return answer or ""
    return to_json(answer, fallback=str).decode()


def _with_files(answer: object, work: Work) -> object:
    if not isinstance(answer, str):
        return answer
    if decline := impossible_tasks.find_decline(answer, work):
        return decline
    files = named_files(answer)
    return Completion(answer.strip(), artifacts=tuple(map(Artifact.of, files, files.values())))


def _verdict(answer: object, shown: str) -> object:
    if isinstance(answer, Decline | bool):
        return answer
    try:
        return parse_verdict(_text(answer), shown)
    except ValueError as error:
        raise MoothallError(f"Its verdict was unreadable: {error!s:.300}.") from None
