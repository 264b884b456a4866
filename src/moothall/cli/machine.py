"""`new`, `draw` and `doctor`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from moothall.cli import output
from moothall.cli.arguments import AsJson, Db
from moothall.errors import MoothallError, SetupError

_NEW_KEY = "MOOTHALL_NEW_ENCRYPTION_KEY"


def new(
    template: Annotated[str, typer.Argument(metavar="TEMPLATE")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
) -> None:
    """Copy a template into a folder, to make it your own.

    \b
    moothall new code my-team
    """
    from moothall.teams.catalogue import copy_template

    print(f"Wrote {copy_template(template, folder)}. Its first lines say how to run it.")


def draw(team: Annotated[str, typer.Argument(metavar="TEAM")]) -> None:
    """Print the flow of a team file or a template as a Mermaid flowchart.

    \b
    moothall draw counsel > counsel.mmd
    """
    from moothall.teams.team import Team

    print(Team.load(team).mermaid())


def rekey(
    decrypt: Annotated[bool, typer.Option("--decrypt", help="Leave it unencrypted.")] = False,
    db: Db = None,
) -> None:
    """Encrypt this machine's data anew, under MOOTHALL_NEW_ENCRYPTION_KEY. Stop the hub first."""
    from contextlib import closing

    from moothall.memory import cache, store
    from moothall.settings import Settings
    from moothall.store.database import Database
    from moothall.store.migrations import STORE
    from moothall.store.sealing import WrongKey

    settings, new = Settings(db=db) if db else Settings(), os.environ.get(_NEW_KEY) or None
    if decrypt == bool(new):
        raise SetupError(f"Either set {_NEW_KEY} to the new passphrase, or pass --decrypt.")
    files = {settings.store: STORE} | {settings.home / m.FILE: m.FORMAT for m in (store, cache)}
    if not (settings.store.exists() if settings.db else any(map(Path.exists, files))):
        raise SetupError(f"There is no store at {settings.store}. Check --db and MOOTHALL_HOME.")
    for path in filter(Path.exists, files):
        try:
            database = Database(path, files[path])
        except WrongKey as refusal:
            try:
                database = Database(path, files[path], new)  # an earlier run got this far
            except WrongKey:
                raise refusal from None
        with closing(database):
            database.rekey(new)
        print(f"{path} is {'encrypted' if new else 'decrypted'}.")
    print(
        f"Now {'set' if new else 'unset'} MOOTHALL_ENCRYPTION_KEY{' to the new one' * bool(new)}."
    )


def doctor(as_json: AsJson = False) -> None:
    """Say what works on this machine, and print the hub's public key."""
    findings, well = {"python": sys.version.split()[0]}, True
    for name, probe in {
        "store": _store,
        "public_key": _public_key,
        "sandbox": _sandbox,
        "local_model": _local_model,
        "api_keys": _api_keys,
    }.items():
        try:
            findings[name] = probe()
        except MoothallError as error:
            findings[name], well = f"PROBLEM: {error}", False
    if as_json:
        output.print_json(findings)
    else:
        for name, finding in findings.items():
            print(f"{name.replace('_', ' '):12} {finding}")
    raise typer.Exit(0 if well else 1)


def _store() -> str:
    from moothall.settings import Settings
    from moothall.store.database import Database

    Database(Settings().store).close()
    return str(Settings().store)


def _public_key() -> str:
    from moothall.settings import Settings
    from moothall.store.keys import load_signer

    return load_signer(Settings().home).public_key


def _sandbox() -> str:
    from moothall.sandbox.choice import BEST_FIRST, choose, obstacle

    chosen = choose("auto")
    better = BEST_FIRST[: BEST_FIRST.index(chosen)]
    return "; ".join([chosen, *(f"not {other}: {obstacle(other)}" for other in better)])


def _local_model() -> str:
    from moothall.models.local import process, weights

    process.require_runtime()
    path = weights.cached_at(weights.DEFAULT)
    return str(path) if path.exists() else "downloads on first use (1 GB, or 3.4 GB to convert)"


def _api_keys() -> str:
    names = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "OPENROUTER_API_KEY")
    return ", ".join(name for name in names if os.environ.get(name)) or "none set"
