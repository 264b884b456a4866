"""Follow a room in the terminal, and turn how it ends into output and an exit status."""

import sys
from collections.abc import Callable, Coroutine
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from moothall.cli.display import output

if TYPE_CHECKING:
    from moothall.client.room import RoomCallbacks
    from moothall.protocol.views.results import Result


def follow_and_exit(
    run: Callable[["RoomCallbacks"], Coroutine[None, None, "Result"]],
    out: Path | None,
    as_json: bool,
) -> NoReturn:
    """Show the room that `run` runs on stderr, print its answer on stdout, and exit."""
    from moothall.cli.display.transcript import Transcript
    from moothall.cli.out_folder import save_result
    from moothall.cli.signals import run_until_stopped
    from moothall.client.room import RoomCallbacks

    if out:
        out.mkdir(parents=True, exist_ok=True)  # a bad path should fail before anything is spent
    at_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    # Stdout is for the answer, whatever the team's own functions print.
    with Transcript(stderr=True) as transcript, redirect_stdout(sys.stderr):
        callbacks = RoomCallbacks(
            on_event=transcript.show_live,
            on_question=transcript.prompt if at_terminal else None,
            on_resume=transcript.set_charter,
            on_note=transcript.note,
        )
        try:
            result = run_until_stopped(run(callbacks))
        except KeyboardInterrupt:
            if transcript.room:
                transcript.note(f"Interrupted. Carry on with: moothall resume {transcript.room}")
            raise typer.Exit(130) from None
        transcript.show_result(result)

    if as_json:
        output.print_json(result)
    elif result.answer is not None:
        output.print_answer(result.answer)
    if out and result.status == "delivered":
        transcript.note(f"saved in {out}: {', '.join(save_result(result, out))}")
    if advice := _next_command(result, is_saved=out is not None):
        transcript.note(advice)

    if result.status == "delivered":
        raise typer.Exit(0)
    if result.status == "waiting":
        raise typer.Exit(3)
    raise typer.Exit(2 if transcript.last_cause == "setup" else 1)


def _next_command(result: "Result", *, is_saved: bool) -> str | None:
    """Return a line with the command that the user will want next, if there is one."""
    from moothall.protocol.log.facts import FINAL_ENDINGS
    from moothall.protocol.work.spending import Budget
    from moothall.protocol.work.workspace import is_patch

    room = result.room
    if result.receipt and result.receipt.workspace and any(map(is_patch, result.artifacts)):
        return f"Apply the change with: moothall apply {room}"
    if result.artifacts and not is_saved:
        names = ", ".join(artifact.name for artifact in result.artifacts)
        return f"Save {names} with: moothall resume {room} --out DIR"
    if result.status in FINAL_ENDINGS:
        return None
    if result.awaits_others:
        return f"It goes on after: moothall {'resume' if result.paused else 'approve'} {room}"
    if result.status == "waiting":
        return f"Reply with: moothall reply {room} TEXT"
    more = f" --budget {result.limit}=LIMIT" if result.limit in Budget.model_fields else ""
    return f"Carry on with: moothall resume {room}{more}"
