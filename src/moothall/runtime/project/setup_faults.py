"""Tell from a command's output that it could not start, and say what the user can do."""

import re

from moothall.errors import SetupError, install_hint
from moothall.runtime.project.environment import Environment
from moothall.sandbox.launcher import NOT_STARTED
from moothall.sandbox.program import ProgramResult

_NO_PROGRAM = re.compile(
    r"(?m)^(?:\S*sh|make(?:\[\d+\])?|env|\S+\.sh): (?:(?:line )?\d+: )?(?:exec: )?"
    r"(\S+): (?:command not found|not found|No such file or directory|Permission denied)$"
    r"|^The sandbox could not start (\S+):"
)
_NO_MODULE = re.compile(r"(?m)^\S*python[\d.]*: No module named ([\w.]+)$")
_UNKNOWN_OPTION = re.compile(r": error: (unrecognized arguments: .*)\n +inifile:")
_INSTALLERS = ("uv", "uvx", "poetry", "pdm", "hatch", "pipenv", "tox", "nox", "conda")


def require_runner(command: str, environment: Environment) -> None:
    """Raise SetupError if the command begins with pytest, and that is not installed."""
    is_pytest = re.match(r"(?:\S*python[\d.]* -m |\S*bin/)?pytest\b", command)
    if is_pytest and "pytest" not in environment.modules():
        remedy = _remedy("pytest", environment)
        raise SetupError(f"{environment.executable} has no module pytest. {remedy}")


def find_setup_fault(result: ProgramResult, environment: Environment) -> str | None:
    """Return the cause and the remedy, if the command failed for want of a program."""
    if not result.code:
        return None
    python = environment.executable
    if option := _UNKNOWN_OPTION.search(result.output):
        return f"pytest stopped at {option[1]:.100}. Install the plugin for them in {python}."
    if module := _NO_MODULE.search(result.output):
        return f"{python} has no module {module[1]}. {_remedy(module[1], environment)}"
    program = _NO_PROGRAM.search(result.output)
    if not program or result.code not in (2, NOT_STARTED, 126, 127):
        return None
    name = (program[1] or program[2]).rpartition("/")[2]
    cause = f"The command could not start {name} in the sandbox."
    if name in _INSTALLERS:
        return f"{cause} Nothing can be installed there, so name the test runner itself."
    return f"{cause} Check its name, and install it for the system or for {python}."


def _remedy(package: str, environment: Environment) -> str:
    if not environment.is_local:
        return "Name an image that has it in MOOTHALL_SANDBOX_IMAGE."
    return install_hint([package], environment.executable, has_pip="pip" in environment.scripts)
