"""`export` and `verify`."""

from pathlib import Path
from typing import Annotated

import typer

from moothall.cli.arguments import AsJson, Hub, Room
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request


def export(room: Room, hub: Hub = None) -> None:
    """Print a room's whole log and files, signed.

    \b
    moothall export ROOM > room.jsonl
    """
    from moothall.protocol.requests import Export

    print(*send_request(Export(room=room), hub), sep="\n")


def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export, or a receipt.")],
    key: Annotated[
        str | None,
        typer.Option(metavar="PUBLIC_KEY", help="The hub's key, as `moothall doctor` prints it."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check offline that an export is unchanged; or a receipt, and the files beside it."""
    from functools import partial

    from moothall.cli.out_folder import RESTORED_FILE, compare_with_receipt
    from moothall.formats.text import read_text
    from moothall.protocol.log.verify import parse_receipt, verify_export, verify_receipt

    if signed := parse_receipt(text := read_text(file)):
        found = verify_receipt(signed, key, partial(compare_with_receipt, file.parent))
    else:
        found = verify_export(text, key)
    if as_json:
        output.print_json(found)
    elif not found.intact:
        print(output.sanitize(f"NOT VERIFIED: {found.problem}."))
    else:
        withheld = f", {found.withheld} of them erased or withheld" if found.withheld else ""
        beside = ", ".join(found.files) or "none of its files, as they are not beside it"
        what = f"its receipt, and {beside}" if signed else f"{found.events} events{withheld}"
        print(output.sanitize(f"Intact: room {found.room}, {what}."))
        for vouch in found.receipt.verdicts if found.receipt else ():
            how = filter(
                None,
                (
                    vouch.kind,
                    vouch.stock,
                    vouch.model,
                    "same model as the author" if vouch.same_model else None,
                    vouch.sandbox and f"sandbox {vouch.sandbox}",
                ),
            )
            line = f"The answer passed {vouch.check} ({', '.join(how)}, {vouch.independence})."
            print(" ".join(output.sanitize(line).split()))
        for note in found.receipt.all_unseen if found.receipt else ():
            print(" ".join(output.sanitize(f"Not seen by {note}.").split()))
        if found.unconfirmed:
            print(
                f"The hub signed placeholders for {found.unconfirmed} of the values in these "
                f"files, which only the asker's machine can confirm. {RESTORED_FILE} lists them."
            )
        if not found.receipt:
            print("It holds no receipt, so it vouches for no answer.")
        print(
            "It is signed by the key that you gave."
            if found.trusted
            else "No trusted key was given, so anyone could have made and signed this file. "
            f"It names the key {found.key}; pass the hub's own with --key."
        )
    raise typer.Exit(0 if found.intact else 1)
