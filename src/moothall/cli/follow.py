"""Follow a room in the terminal, and turn how it ends into output and an exit status."""

import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from moothall.cli.display import output

if TYPE_CHECKING:
    from moothall.client.room import RoomCallbacks
    from moothall.protocol.views.results import Result


def follow_and_exit(
    start: Callable[["RoomCallbacks"], Coroutine[None, None, "Result"]],
    out: Path | None,
    as_json: bool,
) -> NoReturn:
    from contextlib import redirect_stdout

    from moothall.cli.display.transcript import Transcript
    from moothall.cli.out_folder import save_result
    from moothall.cli.signals import run_until_stopped
    from moothall.client.room import RoomCallbacks
    from moothall.protocol.log.facts import FINAL_ENDINGS
    from moothall.protocol.work.spending import Budget

    if out:
        out.mkdir(parents=True, exist_ok=True)  # a bad path should fail before anything is spent
    at_terminal = all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    # Stdout is for the answer, whatever the team's own functions print.
    with Transcript(stderr=True) as transcript, redirect_stdout(sys.stderr):
        prompt = transcript.prompt if at_terminal else None
        attendant = RoomCallbacks(
            transcript.show_live, prompt, transcript.set_charter, transcript.note
        )
        try:
            result = run_until_stopped(start(attendant))
        except KeyboardInterrupt:
            if transcript.room:
                transcript.note(f"Interrupted. Carry on with: moothall resume {transcript.room}")
            raise typer.Exit(130) from None
        transcript.show_result(result)

    if as_json:
        output.print_json(result)
    elif result.answer is not None:
        output.print_answer(result.answer)
    if result.status == "delivered":
        if out:
            transcript.note(f"saved in {out}: {', '.join(save_result(result, out))}")
        elif names := ", ".join(artifact.name for artifact in result.artifacts):
            transcript.note(f"Save {names} with: moothall resume {result.room} --out DIR")
        raise typer.Exit(0)
    if result.status == "waiting":
        if result.awaits_others:
            step = "resume" if result.paused else "approve"
            transcript.note(f"It goes on after: moothall {step} {result.room}")
        else:
            transcript.note(f"Reply with: moothall reply {result.room} TEXT")
        raise typer.Exit(3)
    if result.status not in FINAL_ENDINGS:
        more = f" --budget {result.limit}=LIMIT" if result.limit in Budget.model_fields else ""
        transcript.note(f"Carry on with: moothall resume {result.room}{more}")
    raise typer.Exit(2 if transcript.last_cause == "setup" else 1)
