"""Make the draft's code run in the draft's process, however the tests load it."""

from __future__ import annotations

import os
import re
import runpy
import sys
from functools import wraps
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any

from .. import origins
from ..rpc.proxies import ModuleProxy
from .peer import TestsSide


class DraftImporter:
    """The finder for every folder of the draft, and the loader of the modules in them."""

    def __init__(self, side: TestsSide, source: str) -> None:
        self._side = side
        self._words = set(re.findall(r"\w+", source))
        self._loaded: set[str] = set()
        self._sources = {
            path.read_bytes().strip()
            for path in origins.WORK_DIR.rglob("*.py")
            if origins.is_draft_path(str(path))
        }
        self._compiled_as: set[str] = set()

    def install(self) -> None:
        """Take over every way of loading code in this process."""
        sys.meta_path.insert(0, self)
        sys.path_hooks.insert(0, self._claim_folder)
        sys.path_importer_cache.clear()
        sys.addaudithook(self._refuse_draft_code)
        self._route_loading_by_path()
        self._route_runpy("run_path", lambda path: origins.is_draft_path(os.fspath(path)))
        self._route_runpy("run_module", lambda name: self.find_spec(name.partition(".")[0]))

    def _claim_folder(self, folder: str) -> Any:
        """Keep Python's own finders out of a folder of the draft."""
        if not origins.is_draft_path(folder):
            raise ImportError
        return _NoModules()

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        package, _dot, last = name.rpartition(".")
        if package and type(sys.modules.get(package)) is not ModuleProxy:
            return None
        folders = [origins.WORK_DIR.joinpath(*package.split("."))]
        if not package:
            folders += [Path(folder) for folder in sys.path if origins.is_draft_path(folder)]
        found = [path for f in folders for path in (f / last, f / f"{last}.py") if path.exists()]
        if not any(origins.is_draft_path(str(path)) for path in found):
            return None
        if not package and name != "solution":
            # No file of the draft stands in for a module that the tests or a library rely on.
            is_taken = name in sys.stdlib_module_names or PathFinder.find_spec(name)
            if is_taken or not (name in self._words or _is_imported_by_user()):
                return None
        loader: Any = self
        return ModuleSpec(name, loader, origin=str(found[-1]), is_package=found[0].is_dir())

    def create_module(self, spec: ModuleSpec) -> Any:
        afresh = spec.name in self._loaded  # the tests have taken it out of `sys.modules`
        module = self._side.request("load", spec.name, None, afresh)
        if type(module) is not ModuleProxy:
            raise ImportError(f"{spec.name} has replaced itself with another object")
        self._loaded.add(spec.name)
        module.__path__ = []
        return module

    def exec_module(self, module: Any) -> None:
        """Do nothing, since the draft's process has run the module."""

    def _route_loading_by_path(self) -> None:
        exec_module = SourceFileLoader.exec_module

        def route(loader: SourceFileLoader, module: Any) -> None:
            if not origins.is_draft_path(loader.path):
                return exec_module(loader, module)
            loaded = self._side.request("load", loader.name, loader.path, True)
            module.__class__ = ModuleProxy
            return self._side.adopt(module, loaded)

        SourceFileLoader.exec_module = route  # type: ignore[method-assign, assignment]

    def _route_runpy(self, name: str, is_draft: Any) -> None:
        function = getattr(runpy, name)

        @wraps(function)
        def route(target: Any, *arguments: Any, **keywords: Any) -> Any:
            if not is_draft(target):
                return function(target, *arguments, **keywords)
            arguments = (os.fspath(target), *arguments)
            return self._side.request("apply", f"runpy.{name}", arguments, (*keywords.items(),))

        setattr(runpy, name, route)

    def _refuse_draft_code(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Stop `exec(open("solution.py").read())`, and any other way round the importer."""
        if event == "compile" and isinstance(arguments[0], (str, bytes)):
            source, file = arguments
            text = source if isinstance(source, bytes) else source.encode(errors="replace")
            if text.strip() and text.strip() in self._sources:
                self._compiled_as.add(str(file))
            else:
                self._compiled_as.discard(str(file))
        elif event == "exec":
            file = getattr(arguments[0], "co_filename", "<>")
            if file in self._compiled_as or (file.endswith(".py") and origins.is_draft_path(file)):
                self._side.findings.doubts.append("they run the draft's code with `exec`")
                raise ImportError("The draft's code cannot run in the tests' process.")
        elif event == "open" and _is_memory(arguments[0]):
            # The draft could have a callback open this for it, or leave a link to it.
            raise PermissionError("The tests' memory cannot be opened.")


def _is_memory(path: Any) -> bool:
    is_path = isinstance(path, (str, bytes, os.PathLike))
    return is_path and bool(re.fullmatch(r"/proc/.*/mem", os.path.realpath(os.fsdecode(path))))


class _NoModules:
    def find_spec(self, *_: object) -> None:
        return None


def _is_imported_by_user() -> bool:
    frame: Any = sys._getframe(1)
    while frame and frame.f_globals.get("__name__", "").startswith(("importlib", __name__, "_fro")):
        frame = frame.f_back
    return bool(frame) and origins.is_user_module(frame.f_globals.get("__name__", ""))
