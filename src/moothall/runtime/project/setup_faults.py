"""Tell from a command's output that it could not start, and say what the user can do."""

import re

from moothall.errors import SetupError, install_hint
from moothall.runtime.project.environment import Environment
from moothall.runtime.project.result import TestReport
from moothall.sandbox.launcher import NOT_STARTED
from moothall.sandbox.program import ProgramResult
from moothall.workspace.working_copy import Lender

_NO_PROGRAM = re.compile(
    r"(?m)^(?:\S*sh|make(?:\[\d+\])?|env|\S+\.sh): (?:(?:line )?\d+: )?(?:exec: )?"
    r"(\S+): (?:command not found|not found|No such file or directory|Permission denied)$"
    r"|^The sandbox could not start (\S+):"
)
_NO_MODULE = re.compile(r"(?m)^\S*python[\d.]*: No module named ([\w.]+)$")
_UNKNOWN_OPTION = re.compile(r": error: (unrecognized arguments: .*)\n +inifile:")
_NO_IMPORT = re.compile(r"ModuleNotFoundError: No module named '(\w+)'")
_MANIFEST = re.compile(r"pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|Pipfile|.*requirements.*\.txt")
_INSTALLERS = ("uv", "uvx", "poetry", "pdm", "hatch", "pipenv", "tox", "nox", "conda")


def require_runner(command: str, environment: Environment) -> None:
    """Raise SetupError if the command begins with pytest, and that is not installed."""
    is_pytest = re.match(r"(?:\S*python[\d.]* -m |\S*bin/)?pytest\b", command)
    if is_pytest and "pytest" not in environment.modules():
        remedy = _remedy("pytest", environment)
        raise SetupError(f"{environment.executable} has no module pytest. {remedy}")


def find_setup_fault(
    result: ProgramResult, tests: TestReport, environment: Environment, repository: Lender
) -> str | None:
    """Return the cause and the remedy, if no test ran for want of a program or a package."""
    if not result.code or tests.collected or tests.having("passed"):
        return None
    python = environment.executable
    for name in dict.fromkeys(_NO_IMPORT.findall(result.output)):
        if _is_dependency(name, repository):
            return f"{python} has no module {name}. Install the project's dependencies there."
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


def _is_dependency(module: str, repository: Lender) -> bool:
    """Return whether the project asks for the module. If not, an author may have to write it."""
    paths = repository.paths()
    if any(re.search(rf"(?:^|/){module}(?:\.py$|/)", path) for path in paths if module in path):
        return False
    manifests = (repository.original(path) or b"" for path in filter(_MANIFEST.fullmatch, paths))
    text = b"\n".join(manifests).decode(errors="replace").lower().replace("-", "_")
    name = module.lower()
    is_own = re.search(rf"\bname\W+{name}\b", text)
    return not is_own and bool(re.search(rf"\b(?:py|python_)?{name}\b", text))


def _remedy(package: str, environment: Environment) -> str:
    if not environment.is_local:
        return "Name an image that has it in MOOTHALL_SANDBOX_IMAGE."
    return install_hint([package], environment.executable, has_pip="pip" in environment.scripts)
