"""`policy set`, `policy show` and `approve`: the hub's rules, and decisions that they ask for."""

from pathlib import Path
from typing import Annotated

import typer

from moothall.cli.arguments import AsJson, Hub, Room
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request
from moothall.errors import SetupError

app = typer.Typer(no_args_is_help=True, help="Set or show the rules that no team can loosen.")


@app.command("set")
def set_policy(file: Annotated[Path, typer.Argument(metavar="FILE")], hub: Hub = None) -> None:
    """Put a policy file in force, in place of the present one."""
    from moothall.protocol.requests import Enact
    from moothall.teams.policy_file import load_policy

    send_request(Enact(policy=load_policy(file)), hub)
    print(f"{file} is in force.")


@app.command()
def show(hub: Hub = None, as_json: AsJson = True) -> None:
    """Print the policy that is in force, as JSON."""
    from moothall.protocol.requests import ReadPolicy

    output.print_json(send_request(ReadPolicy(), hub).model_dump(exclude_defaults=True))


def approve(
    room: Room,
    question: Annotated[
        int | None, typer.Argument(metavar="[QUESTION]", show_default=False)
    ] = None,
    no: Annotated[
        str | None, typer.Option(metavar="REASON", help="Refuse, for this reason.")
    ] = None,
    hub: Hub = None,
) -> None:
    """Approve or refuse what the policy holds back.

    Without a question's number, this only shows what is waiting for approval.

    \b
    moothall approve ROOM
    moothall approve ROOM 1
    """
    from moothall.protocol.requests import Approve, ReadResult

    if question is not None:
        send_request(Approve(room=room, question=question, approves=no is None, text=no or ""), hub)
        print(f"Your {'approval' if no is None else 'refusal'} is recorded.")
        return
    questions = send_request(ReadResult(room=room), hub).questions
    pending = [asked for asked in questions if asked.approvers]
    if not pending:
        raise SetupError(
            f"Nothing in room {room} needs approval. `moothall show` says how it stands."
        )
    for asked in pending:
        names = ", ".join(asked.approved_by)
        so_far = f" Approved so far by {names}." if names else ""
        print(f"Question {asked.number} needs {asked.approvers}.{so_far}")
        print(*(f"    {line}" for line in output.sanitize(asked.text).splitlines()), sep="\n")
        print(f"Nothing is recorded yet. Run: moothall approve {room} {asked.number} [--no REASON]")
    raise typer.Exit(3)
