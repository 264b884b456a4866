"""Guests, from a Python object, a team file's entry or the command line."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from moothall.adapters import frameworks
from moothall.adapters.external_agent import ExternalAgent, ExternalAgentOptions
from moothall.adapters.frameworks import Adapter, Task, adapter_for
from moothall.adapters.subprocesses import CommandRunner, InterpreterRunner
from moothall.config.entries import Symbol
from moothall.config.options import written_as
from moothall.config.problems import as_setup_error
from moothall.config.user_code import load_object
from moothall.errors import SetupError, require_extra
from moothall.models.spec import ModelChoice
from moothall.runtime.work import Work


class PythonEntry(ExternalAgentOptions):
    """An object in a Python file. Only another framework's agent takes further options."""

    python: Symbol
    """A function, an Agent, a Team or another framework's agent."""
    interpreter: str | Path | None = None
    """Another Python to run it under, or the folder of that Python's environment."""


class CommandEntry(ExternalAgentOptions):
    """A program that is started for each task."""

    command: Annotated[
        str | tuple[str, ...], written_as("a line for the shell, or a list of words")
    ]
    """A line for the shell, or a list of words."""


class A2aEntry(ExternalAgentOptions):
    """A remote A2A agent."""

    a2a: str
    """Its address."""
    token_env: str | None = None
    """The environment variable that holds its token."""


ENTRY_KINDS: dict[str, type[PythonEntry | CommandEntry | A2aEntry]] = {
    "python": PythonEntry,
    "command": CommandEntry,
    "a2a": A2aEntry,
}
"""The kinds of guest in a team file, by the key that names each."""


@dataclass(frozen=True)
class _InProcess:
    adapter: Adapter
    agent: object
    calls_models = True

    def fingerprint(self) -> object:
        return [type(self.agent).__name__, *self.adapter.describe(self.agent)]

    async def run(self, work: Work, task: Task) -> object:
        return await frameworks.run(self.adapter, self.agent, task)


def adapt(
    agent: object,
    *,
    name: str = "",
    description: str = "",
    skills: Sequence[str] = (),
    examples: Sequence[str] = (),
    model: ModelChoice | None = None,
    seconds: float = 600,
) -> ExternalAgent:
    """Another framework's agent, with a card of your own or a `model` to make its moves."""
    about = ExternalAgentOptions(
        description=description, skills=skills, examples=examples, model=model, seconds=seconds
    )
    return _adapted(agent, name, type(agent).__name__, about)


def load_entry(name: str, entry: Mapping[str, Any], folder: Path) -> object:
    """Without a name, it keeps its own. A lone `python` that is no framework's stays as it is."""
    kind = next(kind for key, kind in ENTRY_KINDS.items() if key in entry)
    with as_setup_error():
        about = kind.model_validate(entry, context={"folder": folder})
    if isinstance(about, A2aEntry):
        return _remote(name, about.a2a, about.token_env, about)
    if isinstance(about, CommandEntry):
        if not "".join(about.command).strip():
            raise SetupError("`command` is a line for the shell, or a list of words. Give one.")
        command = CommandRunner(about.command, folder)
        return ExternalAgent(command, name or command.program, about)

    given = about.python
    if about.interpreter:
        elsewhere = InterpreterRunner.locate(str(given), str(about.interpreter), folder)
        own_name, description = elsewhere.describe()
        return ExternalAgent(
            elsewhere, name or own_name or elsewhere.name, _with(about, description)
        )
    agent = load_object(given, folder) if isinstance(given, str) else given
    if len(entry) == 1 and adapter_for(agent) is None:
        return agent
    fallback = given.rpartition(":")[2] if isinstance(given, str) else type(agent).__name__
    return _adapted(agent, name, fallback, about)


def _adapted(agent: object, name: str, fallback: str, about: ExternalAgentOptions) -> ExternalAgent:
    if (adapter := adapter_for(agent)) is None:
        raise SetupError(
            f"{fallback} is not a known framework's agent, and only those take these options. "
            "Remove them, or install an adapter for it."
        )
    own_name, description = adapter.describe(agent)
    return ExternalAgent(
        _InProcess(adapter, agent), name or own_name or fallback, _with(about, description)
    )


def _remote(
    name: str, url: str, token_env: str | None, about: ExternalAgentOptions
) -> ExternalAgent:
    require_extra("a2a", "a2a")
    from moothall.adapters.a2a.runner import A2aRunner, CardUnavailable

    if urlsplit(url).scheme not in ("http", "https"):
        raise SetupError(f"'{url}' is not an address. Write it as https://HOST/PATH.")
    remote = A2aRunner(url, token_env)
    try:
        card = remote.fetch_card()
    except CardUnavailable as error:
        if not name:
            raise
        logging.getLogger("moothall").warning("%s It is asked again with its first task.", error)
        return ExternalAgent(remote, name, about)
    skills = [skill.name[:200] for skill in card.skills if skill.name][:100]
    examples = [example[:1000] for skill in card.skills for example in skill.examples][:50]
    about = about.replace(skills=about.skills or skills, examples=about.examples or examples)
    return ExternalAgent(remote, name or card.name[:200], _with(about, card.description))


def _with(about: ExternalAgentOptions, description: str | None) -> ExternalAgentOptions:
    return about.model_copy(
        update={"description": about.description or (description or "")[:10_000]}
    )
