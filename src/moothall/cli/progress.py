"""Run a long measurement from a command, and show how far it has got."""

import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TypeVar

import typer

T = TypeVar("T")


def run_or_exit(main: Coroutine[None, None, T], if_interrupted: str) -> T:
    """Return the result, or exit with this remark at an interrupt."""
    from moothall.cli.signals import run_until_stopped

    try:
        with redirect_stdout(sys.stderr):  # stdout is for the report
            return run_until_stopped(main)
    except KeyboardInterrupt:
        print(f"Interrupted. {if_interrupted}.", file=sys.stderr)
        raise typer.Exit(130) from None


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[..., None]]:
    """Yield a function to call after each case, with the case's grade if that is to be counted."""
    from collections import Counter

    from tqdm import tqdm  # unlike Rich, it also reports progress to a CI log

    grades = Counter[str]()
    with tqdm(total=total, unit="case", mininterval=0.1 if sys.stderr.isatty() else 30) as bar:

        def advance(grade: str | None = None) -> None:
            if grade:
                grades[grade] += 1
                bar.set_postfix(grades, refresh=False)
            bar.update()

        yield advance
