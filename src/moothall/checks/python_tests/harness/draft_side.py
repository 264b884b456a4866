"""The draft's process: import the draft, and serve the requests of the tests.

The draft may tamper with everything here, so no defence can live in this file.
"""

from __future__ import annotations

import builtins
import importlib.machinery
import importlib.util
import inspect
import logging
import os
import sys
import traceback
import types
import warnings
from contextlib import suppress
from importlib import import_module
from typing import IO, Any, NoReturn

from . import origins, probes
from .rpc import awaitables
from .rpc.channel import Disconnected
from .rpc.patches import PatchReplayer
from .rpc.peer import Pairs, Peer
from .rpc.proxies import is_proxy
from .rpc.settings import ProcessSettings


def main() -> None:
    """Serve requests on stdin and stdout, and send what the draft prints to a file."""
    reading = os.fdopen(os.dup(0), "rb")
    writing = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(sys.argv[2], os.O_WRONLY | os.O_APPEND), 1)
    sys.meta_path.insert(0, _SolutionFinder())
    leave = os._exit
    with suppress(Disconnected):
        DraftSide(reading, writing).serve_forever()
    leave(0)


class _SolutionFinder:
    """Makes `solution` the draft, even if the user's files hold an older one."""

    def find_spec(self, name: str, *_: object) -> Any:
        if name != "solution":
            return None
        return importlib.machinery.PathFinder.find_spec(name, [str(origins.WORK_DIR)])


class DraftSide(Peer):
    """The draft's end of the connection."""

    def __init__(self, reading: IO[bytes], writing: IO[bytes]) -> None:
        self._settings = ProcessSettings(("environment", "folder"))
        self._patches = PatchReplayer()
        self._tests_are_async = False
        self._events: list[tuple[Any, ...]] = []
        self._files_run: set[str] = set()
        self._streams = (sys.stdout, sys.stderr)
        super().__init__(reading, writing, first_number=1)
        self._capture_events()

    def _capture_events(self) -> None:
        """Record warnings and log records for the tests, and which files are run."""
        call_handlers = logging.Logger.callHandlers

        def on_record(logger: logging.Logger, record: logging.LogRecord) -> None:
            fields = {**vars(record), "msg": record.getMessage(), "args": (), "exc_info": None}
            if record.exc_info and record.exc_info[1]:
                fields["exc_info"] = (*record.exc_info[:2], None)
            self._events.append(("log", tuple(fields.items())))
            if logger.hasHandlers():
                call_handlers(logger, record)

        def on_warning(message: Any, category: Any, file: str, line: int, *_: Any) -> None:
            self._events.append(("warning", message, file, line))

        def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "exec":
                self._files_run.add(getattr(arguments[0], "co_filename", ""))

        logging.Logger.callHandlers = on_record  # type: ignore[method-assign, assignment]
        warnings.simplefilter("always")
        warnings.showwarning = on_warning  # type: ignore[assignment]
        sys.addaudithook(on_audit)

    def collect_updates(self) -> Any:
        for stream in self._streams:
            with suppress(ValueError, OSError):
                stream.flush()
        events = tuple(self._events)
        del self._events[: len(events)]
        return self._settings.changes(), events

    def apply_updates(self, updates: Any) -> None:
        changes, patches, self._tests_are_async = updates
        self._settings.apply(changes)
        for patch in patches:
            self._patches.apply(*patch)

    def dispatch(self, operation: str, arguments: tuple[Any, ...]) -> Any:
        if self._tests_are_async and operation in ("special", "getattr"):
            with awaitables.inside_loop():
                return super().dispatch(operation, arguments)
        return super().dispatch(operation, arguments)

    def describe(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, types.ModuleType):
            return ("module", value.__name__)
        return super().describe(value)

    def reconstruct(self, number: int, description: tuple[Any, ...]) -> Any:
        if description[0] == "named":
            return self.find(*description[1:])
        if description[0] == "withheld":
            return object()
        return super().reconstruct(number, description)

    def find(self, module: str, qualified_name: str) -> Any:
        if module == "__main__":
            return None
        with suppress(Exception):
            loaded = import_module(module)
            return origins.look_up(module, qualified_name) if qualified_name else loaded
        return None

    def can_use_directly(self, kind: type) -> bool:
        return True

    def trace_of(self, error: BaseException) -> Any:
        frames = traceback.walk_tb(error.__traceback__)
        trace = tuple(
            (frame.f_code.co_filename, line)
            for frame, line in frames
            if frame.f_code.co_filename.startswith(str(origins.WORK_DIR))
        )
        error.__traceback__ = None  # its frames would keep the call's arguments shared
        return trace

    def abort(self, reason: str) -> NoReturn:
        self.channel.send({"broken": reason})
        raise Disconnected

    def serve_apply(self, function: str, arguments: Any, keywords: Pairs) -> Any:
        if function == "inspect.signature" and dict(keywords).get("follow_wrapped", True):
            # A decorator may wrap a function of the tests, whose code only they can read.
            wrapped = inspect.unwrap(arguments[0], stop=is_proxy)
            if is_proxy(wrapped) and not inspect.ismethod(arguments[0]):
                arguments = (wrapped,)
        return super().serve_apply(function, arguments, keywords)

    def serve_load(self, name: str, path: str | None, afresh: bool) -> Any:
        """Import a module of the draft, by its name or from a path."""
        if path is None:
            if afresh:
                sys.modules.pop(name, None)
            return import_module(name)
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        assert spec.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def serve_subclass(self, name: str, bases: Any, entries: Any, keywords: Pairs) -> type:
        """Create a class that the tests derive from a class of the draft."""

        def fill(namespace: dict[str, Any]) -> None:
            for key, wrapper, parts in entries:
                namespace[key] = getattr(builtins, wrapper)(*parts) if wrapper else parts[0]

        return types.new_class(name, bases, dict(keywords), fill)

    def serve_pickle_and_load(self, target: Any) -> Any:
        import pickle

        return pickle.loads(pickle.dumps(target))

    def serve_plain_form(self, target: Any) -> tuple[Any, ...]:
        return probes.plain_form(target, self.codec.is_copied)

    def serve_ignores_contents(self, *comparison: Any) -> bool:
        return probes.ignores_contents(*comparison)

    def serve_files_run(self) -> tuple[str, ...]:
        return tuple(self._files_run)

    def serve_user_module_state(self) -> Pairs:
        return tuple(origins.user_module_state().items())
