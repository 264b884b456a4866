"""Find the scripts and settings of a repository that a command runs by name."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise

_INTERPRETER = re.compile(r"(?:ba|z|da)?sh|python[\d.]*|node|tsx|bun|ruby|perl|php|source|\.")
_WRAPPERS = ("env", "exec", "time", "nice", "timeout", "xvfb-run", "then", "do", "if", "!")
_SETTINGS_OPTION = re.compile(r"--(?:config\S*|rcfile|require|import|setup\S*|file|makefile)")
_SHORT_SETTINGS_OPTIONS = {"pytest": ("-c", "-p"), "make": ("-f",), "node": ("-r",)}
_RUNS_TESTS = re.compile(r"\.sh$|test|check|verify|\bci\b")
_INDIRECT = {"make": "Makefile", "npm": "package.json", "yarn": "package.json"}


def named_scripts(
    command: str, paths: Collection[str], read: Callable[[str], bytes | None]
) -> set[str]:
    """Return the files that the command runs or is configured by, and the like that those run.

    A file that is only an argument, as in `gcc main.c`, is what is being checked, and is not one.
    """
    found = set(_scripts_in(command, paths))
    words = set(re.findall(r"\w+", command))
    waiting = [*found, *(file for tool, file in _INDIRECT.items() if tool in words)]
    for script in waiting:  # which grows
        text = "" if script.endswith(".py") else (read(script) or b"").decode(errors="replace")
        # A Makefile also has targets that start the product itself.
        further = set(filter(_RUNS_TESTS.search, _scripts_in(text, paths))) - found
        found |= further
        waiting += further
    return found


def _scripts_in(text: str, paths: Collection[str]) -> Iterator[str]:
    folder = ""
    for command in re.split(r"""[;&|\n()"']+""", text):
        words = command.lstrip("\t@- ").split()
        while words and (words[0] in _WRAPPERS or re.match(r"\w+=|\d", words[0])):
            del words[0]
        if words[:1] == ["cd"]:
            folder = posixpath.join(folder, *words[1:2])
        for name in _names_run(words):
            for candidate in (name, f"{name.replace('.', '/')}.py"):
                path = posixpath.normpath(posixpath.join(folder, candidate))
                if path in paths:
                    yield path


def _names_run(words: list[str]) -> Iterator[str]:
    if not words:
        return
    program = posixpath.basename(words[0])
    if "/" in words[0]:
        yield words[0]
    if _INTERPRETER.fullmatch(program):
        yield from [word for word in words[1:] if not word.startswith("-")][:1]
    if {"coverage", "run"} <= set(words):
        yield from [word for word in words if word.endswith(".py")][:1]
    short = [
        option
        for tool, options in _SHORT_SETTINGS_OPTIONS.items()
        if tool in map(posixpath.basename, words)
        for option in options
    ]
    parts = [part for word in words for part in word.split("=", 1)]
    for option, value in pairwise(parts):
        if option in short or _SETTINGS_OPTION.fullmatch(option):
            yield value
