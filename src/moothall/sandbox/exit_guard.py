"""Keep a draft from ending, with a status of 0, a Python program that merely imports it.

This is `sitecustomize` for every Python that a `command` starts, and needs only the standard
library. It runs the main program itself, in a child process, which reports how that program came
to its end. If the child has loaded the draft and goes without such a report, the status is 1,
however it went. A program that is itself a file of the draft is left alone.
"""

from __future__ import annotations  # the user's interpreter may be older than ours

import filecmp
import importlib.machinery
import importlib.util
import json
import linecache
import os
import runpy
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

_DRAFT_FILES = "draft_files.json"
"""Beside this module: the names of the draft's files."""
_OUTERMOST_ONLY = "outermost_only"
ENDED_EARLY = "The draft ended the program before that had finished. It must not exit or skip."

_FOLDER = Path(__file__).parent
_START_EVENTS = (
    "cpython.run_file",
    "cpython.run_module",
    "cpython.run_command",
    "cpython.run_stdin",
)
_SKIP_EXCEPTIONS = {
    "_pytest.outcomes": ("Exit", "Skipped", "XFailed"),
    "unittest.case": ("SkipTest",),
}
"""With these exceptions, a test run ends well without its tests having passed."""
_EXIT_WORDS = ("exit(", "quit(", "execv", "execl", "raise ")
_exit = os._exit


def files_for(names: list[str], *, outermost_only: bool = False) -> dict[str, bytes]:
    """Return the files that install the guard, for a draft with these files.

    With `outermost_only`, the programs that a guarded one starts are left alone.
    """
    if not any(name.endswith(".py") for name in names):
        return {}
    files = {"sitecustomize.py": Path(__file__).read_bytes()}
    files[_DRAFT_FILES] = json.dumps(names).encode()
    return files | {_OUTERMOST_ONLY: b""} if outermost_only else files


class Guard:
    """Follows one Python process through its audit events."""

    def __init__(self) -> None:
        self.work = Path(os.environ["MOOTHALL_WORK"]).resolve()
        self.names = json.loads((_FOLDER / _DRAFT_FILES).read_text())
        if (_FOLDER / _OUTERMOST_ONLY).exists():
            del os.environ["MOOTHALL_WORK"]
        self.has_started = False
        self.has_loaded_draft = False
        self.pid = 0
        """Of the child that runs the program. It is 0 in the parent."""
        self.pipe = -1
        self.token = os.urandom(8).hex()
        """Opens each report, so that a draft cannot write one to the pipe blindly."""

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _START_EVENTS and not self.has_started:
            self.has_started = True
            if not self.is_draft_the_program(event, arguments):
                self.supervise()
                self.run_program(event, arguments)
        elif self.pid and event == "exec" and not self.has_loaded_draft:
            file = getattr(arguments[0], "co_filename", "")
            # What the user's script gives to `exec` has no file, and may well be the draft.
            if self.is_draft_file(file) or (
                file == "<string>" and self.is_user_frame(sys._getframe(1))
            ):
                self.has_loaded_draft = True
                self.report("loaded")
                self.watch_skips()
        elif self.pid and event == "os.exec":
            self.report_exit(sys._getframe(1), 0)

    on_audit.__cantrace__ = True  # type: ignore[attr-defined]  # or coverage would see nothing

    def is_draft_file(self, path: str) -> bool:
        """Return whether the path is a Python file of the draft, or a copy of one."""
        if not path.endswith(".py"):
            return False
        real = Path(os.path.realpath(path))
        namesakes = [self.work / name for name in self.names if Path(name).name == real.name]
        with suppress(OSError):  # the command may have copied it elsewhere
            return real in namesakes or any(filecmp.cmp(real, own, False) for own in namesakes)
        return False

    def is_draft_the_program(self, event: str, arguments: tuple[Any, ...]) -> bool:
        if event == "cpython.run_module":
            stem = arguments[0].replace(".", "/")
            paths = [f"{stem}.py", f"{stem}/__main__.py", f"{sys.argv[0]}/{stem}.py"]
            return any(map(self.is_draft_file, paths))
        if event == "cpython.run_file":
            return Path(arguments[0]).resolve() in (self.work / name for name in self.names)
        return event == "cpython.run_stdin" and sys.stdin.isatty()

    def supervise(self) -> None:
        """Fork, and return in the child. The parent waits for it, and sets the exit status."""
        reports, self.pipe = os.pipe()
        parent_pipe, parent_end = os.pipe()
        child = os.fork()
        if child == 0:
            os.close(reports)
            os.close(parent_end)
            self.pid = os.getpid()
            threading.Thread(target=_end_with_parent, args=(parent_pipe,), daemon=True).start()
            return
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
            signal.signal(number, lambda received, _: os.kill(child, received))
        os.close(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        os.write(self.pipe, b"\n")  # so that there is something to read
        lines = os.read(reports, 1 << 16).decode(errors="replace").split("\n")
        reported = {line.removeprefix(self.token) for line in lines if line.startswith(self.token)}
        if status == 0 and "loaded" in reported and reported != {"loaded", "succeeded"}:
            os.write(2, f"{ENDED_EARLY}\n".encode())
            status = 1
        if status < 0:
            with suppress(OSError):
                signal.signal(-status, signal.SIG_DFL)
            with suppress(OSError):
                os.kill(os.getpid(), -status)
        _exit(status if status >= 0 else 128 - status)

    def run_program(self, event: str, arguments: tuple[Any, ...]) -> NoReturn:
        """Run the main program in Python's place, and report how it ends."""

        def exit_at_once(status: int) -> NoReturn:
            self.report_exit(sys._getframe(1), status)
            _exit(status)

        os._exit = exit_at_once
        try:
            _main_program(event, arguments)()
        except SystemExit as system_exit:
            is_own_exit = self.is_own_exit(list(traceback.walk_tb(system_exit.__traceback__)))
            self.report("succeeded" if is_own_exit and not system_exit.code else "failed")
            raise
        except BaseException as error:
            self.report("failed")
            trace = error.__traceback__
            while trace and trace.tb_frame.f_code.co_filename == __file__:
                trace = trace.tb_next
            traceback.print_exception(type(error), error, trace)
            raise SystemExit(1) from None
        self.report("succeeded")
        raise SystemExit(0)

    def is_own_exit(self, stack: list[tuple[FrameType, int]]) -> bool:
        """Return whether an exit from this stack, outermost frame first, is the program's own."""
        frames = [frame for frame, _ in stack]
        drafts = [frame for frame in frames if self.is_draft_frame(frame)]
        if drafts:
            is_named = any(
                map(self.is_draft_file, sys.orig_argv)
            )  # as in `coverage run solution.py`
            is_main = drafts[0].f_globals.get("__name__") == "__main__"
            return is_named and is_main and not any(map(self.is_user_frame, frames))
        # A draft that says `add = sys.exit` leaves no frame, so the line must speak of exiting.
        last, line = stack[-1]
        text = linecache.getline(last.f_code.co_filename, line).lower()
        says_so = any(word in text for word in _EXIT_WORDS)
        return says_so or not text or not self.is_user_frame(last)

    def is_draft_frame(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        is_top = frame.f_back is not None and frame.f_back.f_code.co_filename == __file__
        return self.is_draft_file(file) or (file == "<string>" and not is_top)

    def is_user_frame(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        is_in_work = Path(file).absolute().is_relative_to(self.work) and not file.startswith("<")
        is_inline = file in ("<string>", "<stdin>")
        return (is_in_work or is_inline) and not self.is_draft_frame(frame)

    def report_exit(self, caller: FrameType, status: int) -> None:
        """Report an immediate exit, if it is the program itself that asks for it."""
        stack = list(traceback.walk_stack(caller))[::-1]
        if threading.current_thread() is threading.main_thread() and self.is_own_exit(stack):
            self.report("failed" if status else "succeeded")

    def watch_skips(self) -> None:
        """Report a failure if the draft creates an exception that skips or ends a test run."""

        def construct(kind: Any, *arguments: Any, **_: Any) -> Any:
            frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
            nearest = (f for f in frames if self.is_draft_frame(f) or self.is_user_frame(f))
            culprit = next(nearest, None)
            # A draft that is itself a file of tests may skip its own.
            if culprit and self.is_draft_frame(culprit) and any(map(self.is_user_frame, frames)):
                self.report("failed")
            return BaseException.__new__(kind, *arguments)

        importlib.import_module("unittest")  # the program may import it only after the draft
        for module, names in _SKIP_EXCEPTIONS.items():
            if module not in sys.modules:
                continue
            for name in names:
                getattr(sys.modules[module], name).__new__ = construct

    def report(self, what: str) -> None:
        if os.getpid() == self.pid:
            with suppress(OSError):
                os.write(self.pipe, f"{self.token}{what}\n".encode())


def _end_with_parent(parent_pipe: int) -> None:
    with suppress(OSError):
        os.read(parent_pipe, 1)
        _exit(1)


def _main_program(event: str, arguments: tuple[Any, ...]) -> Callable[[], object]:
    """Return a function that does what Python was about to do."""
    namespace = vars(sys.modules["__main__"])
    if event == "cpython.run_module":
        return lambda: runpy._run_module_as_main(arguments[0], arguments[0] != "__main__")  # type: ignore[attr-defined]
    if event == "cpython.run_command":
        file = "<string>"
        source = arguments[0]
    elif event == "cpython.run_stdin":
        file = "<stdin>"
        source = sys.stdin.buffer.read()
    else:
        file = arguments[0]
        source = Path(file).read_bytes() if Path(file).is_file() else None
        if source is None:
            return lambda: sys.exit(f"{sys.executable}: can't open file {file!r}")
        namespace["__file__"] = file
        # The user's script is a link, and Python looks for modules beside what that leads to.
        sys.path.insert(1, str(Path(file).parent))
    return lambda: exec(compile(source, file, "exec", dont_inherit=True), namespace)


def _run_the_interpreters_own_sitecustomize() -> None:
    others = [folder for folder in sys.path if folder != str(_FOLDER)]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    _run_the_interpreters_own_sitecustomize()
    if "MOOTHALL_WORK" in os.environ and hasattr(os, "fork") and sys.version_info >= (3, 10):
        sys.addaudithook(Guard().on_audit)
