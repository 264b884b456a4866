"""`export` and `verify`: print a room's signed log, and check an export or a receipt."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.cli.arguments import AsJson, Hub, Room
from moothall.cli.display import output
from moothall.cli.hub_requests import send_request

if TYPE_CHECKING:
    from moothall.protocol.log.verify import Verification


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
    """Check offline that an export or a receipt is unchanged.

    For a receipt, this also checks the delivered files that are beside it.
    """
    from functools import partial

    from moothall.cli.out_folder import compare_with_receipt
    from moothall.formats.decoding import read_text
    from moothall.protocol.log.verify import parse_receipt, verify_export, verify_receipt

    text = read_text(file)
    receipt = parse_receipt(text)
    if receipt:
        found = verify_receipt(receipt, key, partial(compare_with_receipt, file.parent))
    else:
        found = verify_export(text, key)
    if as_json:
        output.print_json(found)
    elif found.intact:
        _print_intact(found, is_receipt=receipt is not None)
    else:
        print(output.sanitize(f"NOT VERIFIED: {found.problem}."))
    raise typer.Exit(0 if found.intact else 1)


def _print_intact(found: "Verification", *, is_receipt: bool) -> None:
    """Print what was verified, what the answer passed, and how far the signature is trusted."""
    from moothall.cli.display.receipts import describe_receipt
    from moothall.cli.out_folder import RESTORED_FILE

    if is_receipt:
        files = ", ".join(found.files) or "none of its files, as they are not beside it"
        what = f"its receipt, and {files}"
    else:
        withheld = f", {found.withheld} of them erased or withheld" if found.withheld else ""
        what = f"{found.events} events{withheld}"
    print(output.sanitize(f"Intact: room {found.room}, {what}."))

    if found.receipt:
        for line in describe_receipt(found.receipt):
            print(output.single_line(line))
    else:
        print("It holds no receipt, so it vouches for no answer.")
    if found.unconfirmed:
        print(
            f"The hub signed placeholders for {found.unconfirmed} of the values in these "
            f"files, which only the asker's machine can confirm. {RESTORED_FILE} lists them."
        )
    if found.trusted:
        print("It is signed by the key that you gave.")
    else:
        print(
            "No trusted key was given, so anyone could have made and signed this file. "
            f"It names the key {found.key}; pass the hub's own with --key."
        )
