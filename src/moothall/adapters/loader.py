"""Build an `ExternalAgent` from a Python object, or from its entry in a team file."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from moothall.adapters import frameworks
from moothall.adapters.external_agent import ExternalAgent, ExternalAgentOptions
from moothall.adapters.frameworks import Adapter, Task, adapter_for
from moothall.adapters.runner import Runner
from moothall.adapters.subprocesses import CommandRunner, InterpreterRunner
from moothall.config.entries import Symbol
from moothall.config.options import written_as
from moothall.config.problems import as_setup_error
from moothall.config.user_code import load_object
from moothall.errors import SetupError, require_extra
from moothall.models.spec import ModelChoice
from moothall.runtime.work import Work

log = logging.getLogger("moothall")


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
"""The kinds of external agent in a team file, by the key that names each."""


@dataclass(frozen=True)
class _InProcessRunner(Runner):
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
    """Wrap another framework's agent, to give it a card of your own or a `model` for its moves."""
    options = ExternalAgentOptions(
        description=description, skills=skills, examples=examples, model=model, seconds=seconds
    )
    return _adapt(agent, name, type(agent).__name__, options)


def load_entry(name: str, entry: Mapping[str, Any], folder: Path) -> object:
    """Return the agent that an entry describes. With an empty `name`, it keeps its own.

    An entry with only `python`, whose object belongs to no known framework, gives that object.
    """
    kind = next(kind for key, kind in ENTRY_KINDS.items() if key in entry)
    with as_setup_error():
        options = kind.model_validate(entry, context={"folder": folder})
    if isinstance(options, A2aEntry):
        return _load_a2a(name, options)
    if isinstance(options, CommandEntry):
        return _load_command(name, options, folder)
    if options.interpreter:
        return _load_under_interpreter(name, options, folder)

    if isinstance(options.python, str):
        agent = load_object(options.python, folder)
        default_name = options.python.rpartition(":")[2]
    else:
        agent = options.python
        default_name = type(agent).__name__
    if len(entry) == 1 and adapter_for(agent) is None:
        return agent
    return _adapt(agent, name, default_name, options)


def _adapt(
    agent: object, name: str, default_name: str, options: ExternalAgentOptions
) -> ExternalAgent:
    adapter = adapter_for(agent)
    if adapter is None:
        raise SetupError(
            f"{default_name} is not a known framework's agent, and only those take these options. "
            "Remove them, or install an adapter for it."
        )
    own_name, description = adapter.describe(agent)
    options = _with_default_description(options, description)
    return ExternalAgent(
        _InProcessRunner(adapter, agent), name or own_name or default_name, options
    )


def _load_command(name: str, entry: CommandEntry, folder: Path) -> ExternalAgent:
    if not "".join(entry.command).strip():
        raise SetupError("`command` is a line for the shell, or a list of words. Give one.")
    runner = CommandRunner(entry.command, folder)
    return ExternalAgent(runner, name or runner.program, entry)


def _load_under_interpreter(name: str, entry: PythonEntry, folder: Path) -> ExternalAgent:
    runner = InterpreterRunner.locate(str(entry.python), str(entry.interpreter), folder)
    own_name, description = runner.describe()
    options = _with_default_description(entry, description)
    return ExternalAgent(runner, name or own_name or runner.name, options)


def _load_a2a(name: str, entry: A2aEntry) -> ExternalAgent:
    require_extra("a2a", "a2a")
    from moothall.adapters.a2a.runner import A2aRunner, CardUnavailable

    if urlsplit(entry.a2a).scheme not in ("http", "https"):
        raise SetupError(f"'{entry.a2a}' is not an address. Write it as https://HOST/PATH.")
    runner = A2aRunner(entry.a2a, entry.token_env)
    try:
        card = runner.fetch_card()
    except CardUnavailable as error:
        if not name:
            raise
        log.warning("%s It is asked again with its first task.", error)
        return ExternalAgent(runner, name, entry)
    skills = [skill.name[:200] for skill in card.skills if skill.name][:100]
    examples = [example[:1000] for skill in card.skills for example in skill.examples][:50]
    entry = entry.replace(skills=entry.skills or skills, examples=entry.examples or examples)
    options = _with_default_description(entry, card.description)
    return ExternalAgent(runner, name or card.name[:200], options)


def _with_default_description(
    options: ExternalAgentOptions, description: str | None
) -> ExternalAgentOptions:
    if options.description or not description:
        return options
    return options.model_copy(update={"description": description[:10_000]})
