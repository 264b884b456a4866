"""Compare the parts of a project's manifest that bear on a test run. The rest may change."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable
from fnmatch import fnmatchcase

Parts = dict[str, object]

_PACKAGING_TOOLS = (
    *("poetry", "setuptools", "setuptools_scm", "hatch", "pdm", "uv", "flit", "maturin"),
    *("scikit-build", "cibuildwheel", "bumpversion", "towncrier", "commitizen", "versioneer"),
)
_PACKAGING_SECTIONS = ("metadata", "options", "bdist", "sdist", "egg_info", "bumpversion", "build")
_PACKAGE_KEYS = (
    *("scripts", "jest", "mocha", "ava", "tap", "vitest", "nyc", "c8", "babel", "eslintConfig"),
    "config",
)
_ABOUT_TESTS = re.compile(r"(?i)(?<!la)test(?!Implementation|</scope)|skip|surefire|harness")


def _pyproject(text: str) -> Parts:
    document = tomllib.loads(text)
    tools = document.get("tool", {})
    parts = {f"[tool.{name}]": tools[name] for name in tools if name not in _PACKAGING_TOOLS}
    plugins = document.get("project", {}).get("entry-points", {}).get("pytest11")
    return parts | {"the entry points for pytest": plugins}


def _setup_cfg(text: str) -> Parts:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    names = (name for name in parser.sections() if not name.startswith(_PACKAGING_SECTIONS))
    return {f"[{name}]": dict(parser[name]) for name in names}


def _package_json(text: str) -> Parts:
    document = json.loads(text or "{}")
    return {f'"{key}"': document.get(key) for key in _PACKAGE_KEYS}


def _build_script(text: str) -> Parts:
    lines = [line.strip() for line in text.splitlines() if _ABOUT_TESTS.search(line)]
    return {"the lines about tests": lines or None}


_READERS: dict[str, Callable[[str], Parts]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": _setup_cfg,
    "package.json": _package_json,
    "composer.json": _package_json,
    **dict.fromkeys(("Cargo.toml", "pom.xml", "build.gradle*", "CMakeLists.txt"), _build_script),
    **dict.fromkeys(("meson.build", "vite.config.*", "*.csproj"), _build_script),
}


def is_manifest(path: str) -> bool:
    return _reader_for(path) is not None


def changed_settings(path: str, old: bytes, new: bytes) -> list[str]:
    """Return the names of a manifest's parts that bear on a run, and differ."""
    read = _reader_for(path)
    assert read is not None
    before, after = (_parts(read, content) for content in (old, new))
    if after is None:
        return [] if before is None and old == new else ["its syntax"]
    before = before or {}
    return [name for name in before | after if before.get(name) != after.get(name)]


def _parts(read: Callable[[str], Parts], content: bytes) -> Parts | None:
    try:
        return read(content.decode("utf-8-sig", errors="replace"))
    except (ValueError, AttributeError, TypeError, RecursionError, configparser.Error):
        return None


def _reader_for(path: str) -> Callable[[str], Parts] | None:
    name = path.rpartition("/")[2]
    return next((read for pattern, read in _READERS.items() if fnmatchcase(name, pattern)), None)
