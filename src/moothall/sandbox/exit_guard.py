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

DRAFT_FILES = "draft_files.json"
"""Beside this module: the names of the draft's files."""
ENDED_EARLY = "The draft ended the program before that had finished. It must not exit or skip."

_FOLDER = Path(__file__).parent
_STARTS = ("cpython.run_file", "cpython.run_module", "cpython.run_command", "cpython.run_stdin")
_WAYS_OUT = {"_pytest.outcomes": ("Exit", "Skipped", "XFailed"), "unittest.case": ("SkipTest",)}
"""With these exceptions, a test run ends well without its tests having passed."""
_WORDS_FOR_LEAVING = ("exit(", "quit(", "execv", "execl", "raise ")
_exit = os._exit


class Guard:
    def __init__(self) -> None:
        self.work = Path(os.environ["MOOTHALL_WORK"]).resolve()
        self.names = json.loads((_FOLDER / DRAFT_FILES).read_text())
        self.has_started = False
        self.has_loaded_draft = False
        self.pid = 0
        self.pipe = -1
        self.word = os.urandom(8).hex()

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _STARTS and not self.has_started:
            self.has_started = True
            if not self.is_draft_the_program(event, arguments):
                self.supervise()
                self.run_program(event, arguments)
        elif self.pid and event == "exec" and not self.has_loaded_draft:
            file = getattr(arguments[0], "co_filename", "")
            # What the user's script gives to `exec` has no file, and may well be the draft.
            if self.is_drafts(file) or (
                file == "<string>" and self.is_users_frame(sys._getframe(1))
            ):
                self.has_loaded_draft = True
                self.report("loaded")
                self.watch_ways_out()
        elif self.pid and event == "os.exec":
            self.report_exit(sys._getframe(1), 0)

    on_audit.__cantrace__ = True  # type: ignore[attr-defined]  # or coverage would see nothing

    def is_drafts(self, path: str) -> bool:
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
            return any(map(self.is_drafts, paths))
        if event == "cpython.run_file":
            return Path(arguments[0]).resolve() in (self.work / name for name in self.names)
        return event == "cpython.run_stdin" and sys.stdin.isatty()

    def supervise(self) -> None:
        """Return in a child process. This one waits for it, and sets the exit status."""
        reports, self.pipe = os.pipe()
        lifeline, held = os.pipe()
        child = os.fork()
        if child == 0:
            os.close(reports)
            os.close(held)
            self.pid = os.getpid()
            threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
            return
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
            signal.signal(number, lambda received, _: os.kill(child, received))
        os.close(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        os.write(self.pipe, b"\n")  # so that there is something to read
        lines = os.read(reports, 1 << 16).decode(errors="replace").split("\n")
        said = {line.removeprefix(self.word) for line in lines if line.startswith(self.word)}
        if status == 0 and "loaded" in said and said != {"loaded", "succeeded"}:
            os.write(2, f"{ENDED_EARLY}\n".encode())
            status = 1
        if status < 0:
            with suppress(OSError):
                signal.signal(-status, signal.SIG_DFL)
            with suppress(OSError):
                os.kill(os.getpid(), -status)
        _exit(status if status >= 0 else 128 - status)

    def run_program(self, event: str, arguments: tuple[Any, ...]) -> NoReturn:
        def exit_at_once(status: int) -> NoReturn:
            self.report_exit(sys._getframe(1), status)
            _exit(status)

        os._exit = exit_at_once
        try:
            _main_program(event, arguments)()
        except SystemExit as leaving:
            is_meant = self.is_meant(list(traceback.walk_tb(leaving.__traceback__)))
            self.report("succeeded" if is_meant and not leaving.code else "failed")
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

    def is_meant(self, stack: list[tuple[FrameType, int]]) -> bool:
        """Whether an exit from these frames and lines, outermost first, is the program's own."""
        frames = [frame for frame, _ in stack]
        drafts = [frame for frame in frames if self.is_draft_frame(frame)]
        if drafts:
            is_named = any(map(self.is_drafts, sys.orig_argv))  # as in `coverage run solution.py`
            is_main = drafts[0].f_globals.get("__name__") == "__main__"
            return is_named and is_main and not any(map(self.is_users_frame, frames))
        # A draft that says `add = sys.exit` leaves no frame, so the line must speak of leaving.
        last, line = stack[-1]
        text = linecache.getline(last.f_code.co_filename, line).lower()
        says_so = any(word in text for word in _WORDS_FOR_LEAVING)
        return says_so or not text or not self.is_users_frame(last)

    def is_draft_frame(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        is_top = frame.f_back is not None and frame.f_back.f_code.co_filename == __file__
        return self.is_drafts(file) or (file == "<string>" and not is_top)

    def is_users_frame(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        is_in_work = Path(file).absolute().is_relative_to(self.work) and not file.startswith("<")
        is_inline = file in ("<string>", "<stdin>")
        return (is_in_work or is_inline) and not self.is_draft_frame(frame)

    def report_exit(self, caller: FrameType, status: int) -> None:
        """The process is about to go at once, which is in order if the program itself says so."""
        stack = list(traceback.walk_stack(caller))[::-1]
        if threading.current_thread() is threading.main_thread() and self.is_meant(stack):
            self.report("failed" if status else "succeeded")

    def watch_ways_out(self) -> None:
        def construct(kind: Any, *arguments: Any, **_: Any) -> Any:
            frames = [frame for frame, _ in traceback.walk_stack(sys._getframe(1))]
            nearest = (f for f in frames if self.is_draft_frame(f) or self.is_users_frame(f))
            culprit = next(nearest, None)
            # A draft that is itself a file of tests may skip its own.
            if culprit and self.is_draft_frame(culprit) and any(map(self.is_users_frame, frames)):
                self.report("failed")
            return BaseException.__new__(kind, *arguments)

        importlib.import_module("unittest")  # the program may import it only after the draft
        for module, names in _WAYS_OUT.items():
            for name in names if module in sys.modules else ():
                getattr(sys.modules[module], name).__new__ = construct

    def report(self, what: str) -> None:
        if os.getpid() == self.pid:
            with suppress(OSError):
                os.write(self.pipe, f"{self.word}{what}\n".encode())


def _end_with_parent(lifeline: int) -> None:
    with suppress(OSError):
        os.read(lifeline, 1)
        _exit(1)


def _main_program(event: str, arguments: tuple[Any, ...]) -> Callable[[], object]:
    """What Python was about to do."""
    namespace = vars(sys.modules["__main__"])
    if event == "cpython.run_module":
        return lambda: runpy._run_module_as_main(arguments[0], arguments[0] != "__main__")  # type: ignore[attr-defined]
    if event == "cpython.run_command":
        source, file = arguments[0], "<string>"
    elif event == "cpython.run_stdin":
        source, file = sys.stdin.buffer.read(), "<stdin>"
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
