"""`ExternalAgent`: a member that gives its work to an agent from elsewhere, as one text."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import PositiveFloat
from pydantic_core import to_json

from moothall.adapters.frameworks import Task
from moothall.adapters.runner import Runner
from moothall.adapters.usage import UsageReporter
from moothall.agents.llm.handing_in import read_files, workspace_instruction
from moothall.agents.llm.impossible_tasks import find_decline
from moothall.agents.llm.mind import Mind
from moothall.agents.llm.prompts import draft_prompt, turn_prompt
from moothall.agents.model_agent import Agent
from moothall.checks.judged.prompts import review_prompt
from moothall.config.options import Options
from moothall.errors import ModelError, MoothallError
from moothall.models.prompt import Prompt, list_unseen
from moothall.models.replies.finish_reasons import is_normal_finish
from moothall.models.replies.reasoning import strip_reasoning
from moothall.models.spec import ModelLadder
from moothall.parsing.verdicts import parse_verdict
from moothall.protocol.team.cards import Examples
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import Decline
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work

_SECONDS_TO_STOP = 5


class ExternalAgentOptions(Options):
    """What is given here takes the place of what the agent says of itself."""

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
    """The time limit for one task."""


class ExternalAgent:
    """Another framework's agent, a program or a remote agent, which a `Runner` reaches."""

    def __init__(self, runner: Runner, name: str, options: ExternalAgentOptions) -> None:
        self.name = name
        self._runner = runner
        self._options = options
        self._agent_options: dict[str, Any] = {
            "description": options.description,
            "skills": options.skills,
            "examples": options.examples,
            "model": options.model,
        }
        self._move_maker = Agent(name, strategy=self._consult, **self._agent_options)
        """On a turn, it makes a move of what the external agent has said."""
        self.card = self._move_maker.card

    @property
    def is_remote(self) -> bool:
        """Whether its code is on another machine, where no change to it can be seen."""
        return hasattr(self._options, "a2a")

    def fingerprint(self) -> object:
        # Not the move maker's, which covers this file's source and so changes with each release.
        return [self._runner.fingerprint(), Agent(self.name, **self._agent_options).fingerprint()]

    async def prepare(self, resources: RunResources) -> None:
        if self._has_model(resources):
            await self._move_maker.prepare(resources)

    async def perform(self, work: Work) -> object:
        if work.draft:
            prompt = review_prompt(work, "", await work.context.read_author_tool_uses())
            return _to_verdict(await self._ask(work, prompt), prompt.user_text)
        if work.kind == "turn" and self._has_model(work.context.resources):
            return await self._move_maker.perform(work)
        if work.poll:
            return Decline("It has no model to vote with.")
        if work.kind == "task":
            return await self._do_task(work)
        request = "Write your next message." if "say" in work.moves else "Give the whole answer."
        answer = await self._ask(work, turn_prompt(work, "").with_question(request))
        return answer if isinstance(answer, Decline) else _to_text(answer)

    async def _do_task(self, work: Work) -> object:
        """Return the answer, with a text read as a model's is: for a decline, and for its files."""
        answer = await self._ask(work, draft_prompt(work, "", form=None))
        if not isinstance(answer, str):
            return answer
        if decline := find_decline(answer, work):
            return decline
        # An agent that has edited its copy only quotes code, and a quotation is not a whole file.
        has_edited = await work.context.checkpoint()
        written = {} if has_edited else read_files(work, answer, "text")[1]
        files = (Artifact.of(name, text) for name, text in written.items())
        return Completion(answer.strip(), artifacts=tuple(files))

    def _has_model(self, resources: RunResources) -> bool:
        return bool(self._options.model or resources.override)

    async def _consult(self, mind: Mind) -> object:
        """The move maker's strategy: ask the external agent, and return its answer as a note."""
        prompt = turn_prompt(mind.work, "").with_question("What do you have to contribute now?")
        answer = await self._ask(mind.work, prompt)
        if isinstance(answer, Decline):
            return answer
        contribution = _to_text(answer)
        await mind.note(contribution)
        return f"You have worked this out. Build your move on it:\n{contribution}"

    async def _ask(self, work: Work, prompt: Prompt) -> object:
        """Run the agent on the prompt as one text, and report its model calls as they end."""
        workspace = work.workspace if self._runner.is_local else None
        parts = [
            prompt.system.strip(),
            _workspace_note(work, workspace),
            *(passage.text for passage in prompt.passages),
            prompt.schema_instruction,
        ]
        text = "\n\n".join(filter(None, parts))
        if not self._runner.takes_files:
            work.context.disclose(unseen=_files_not_quoted(prompt))
        usage = UsageReporter(work.context, text)
        if self._runner.calls_models:
            await usage.expect_calls()
        replies = _ModelReplies()
        task = Task(text, work.goal, work.inputs, usage.spend, replies.note_ending, workspace)
        timeout = asyncio.timeout(self._options.seconds)

        async def run() -> object:
            try:
                async with timeout:
                    return await self._runner.run(work, task)
            except TimeoutError:
                if not timeout.expired():
                    raise
                return Decline(f"It gave no answer within {self._options.seconds:g} seconds.")
            except RuntimeError as error:  # some frameworks put a whole traceback in it
                raise RuntimeError(str(error).partition("Traceback")[0]) from error
            finally:
                usage.close()

        running = asyncio.create_task(run())
        try:
            await usage.report_until_closed()
            if not timeout.expired():
                await usage.expect_no_more()
            return replies.clean_answer(await running, text)
        finally:
            if running.cancel():  # it may have to end a process before this one ends
                await asyncio.wait([running], timeout=_SECONDS_TO_STOP)


class _ModelReplies:
    """Holds an external agent's answer to the same rules as a model's reply."""

    def __init__(self) -> None:
        self._cut_off: dict[str, object] = {}
        """The finish reason of each reply that was cut off, by its text."""

    def note_ending(self, reason: object, text: object) -> None:
        if not (reason and isinstance(text, str) and text.strip()):
            return
        if is_normal_finish(reason):
            self._cut_off.pop(text.strip(), None)
        else:
            self._cut_off[text.strip()] = reason

    def clean_answer(self, answer: object, request: str) -> object:
        """Return the answer without its reasoning. Raise ModelError if it is a cut-off reply."""
        text = answer.text if isinstance(answer, Completion) else answer
        if not isinstance(text, str) or not text.strip():
            return answer
        for reply, reason in self._cut_off.items():
            # A framework may put a prefix before the reply, or take one off.
            if text.strip().endswith(reply) or reply.endswith(text.strip()):
                raise ModelError(f"Its model's reply was cut off ({reason!s:.50}).")
        text = strip_reasoning(text, request)
        if not text.strip():
            raise ModelError("Its reply held reasoning and no answer.")
        return replace(answer, text=text) if isinstance(answer, Completion) else text


def _files_not_quoted(prompt: Prompt) -> list[str]:
    unreadable = list_unseen(prompt, prompt)
    return [*unreadable, *(file.name for file in prompt.files)]


def _to_text(answer: object) -> str:
    if isinstance(answer, Completion):
        return answer.text
    if isinstance(answer, str | None):
        return answer or ""
    return to_json(answer, fallback=str).decode()


def _workspace_note(work: Work, path: Path | None) -> str:
    """Return where the agent's copy is, if it can reach that, and how to hand in a change."""
    if work.draft:
        return f"The project, with the draft's change, is in the folder {path}." if path else ""
    instruction = workspace_instruction(work, edits=path is not None)
    if path is None:
        return instruction
    sentences = [instruction, f"Your copy is the folder {path}."]
    for rejection in work.context.brief.rejections[-1:]:
        if any(map(is_patch, rejection.content.artifacts)):
            sentences.append("It still holds the rejected change, which `git diff` shows.")
    return " ".join(sentences)


def _to_verdict(answer: object, shown: str) -> object:
    if isinstance(answer, Decline | bool):
        return answer
    try:
        return parse_verdict(_to_text(answer), shown)
    except ValueError as error:
        raise MoothallError(f"Its verdict was unreadable: {error!s:.300}.") from None
