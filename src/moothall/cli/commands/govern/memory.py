"""`memory list`, `memory share` and `memory delete`: manage agents' long-term memories."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from moothall.cli.arguments import AsJson
from moothall.cli.display import output
from moothall.errors import SetupError

if TYPE_CHECKING:
    from moothall.memory.store import Memory

Ids = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", show_default=False)]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent's memories.")]
Asker = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only memories from this asker's rooms.")
]

app = typer.Typer(
    no_args_is_help=True, help="List, share and delete what this machine's agents remember."
)


@app.command("list")
def list_memories(
    agent: Agent = None,
    asker: Asker = None,
    limit: Annotated[
        int, typer.Option(min=1, max=10**9, help="How many of the latest to list.")
    ] = 50,
    as_json: AsJson = False,
) -> None:
    """List memories, newest first."""
    memories = _list_matching(agent, asker, limit)
    if as_json:
        output.print_json(memories)
        return
    rows = [
        (
            memory.id,
            output.format_time(memory.time),
            memory.agent,
            f"{memory.asker} (shared)" if memory.shared else memory.asker,
            memory.kind,
            memory.about[:40],
            memory.text[:60],
        )
        for memory in memories
    ]
    output.print_table(("ID", "LEARNED", "AGENT", "ASKER", "KIND", "ABOUT", "TEXT"), rows)


@app.command()
def share(
    ids: Ids = None,
    agent: Agent = None,
    asker: Asker = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Make them private to their askers again.")
    ] = False,
) -> None:
    """Let their agent recall these memories in every asker's rooms."""
    from moothall.memory.store import MemoryStore

    memories = _select(ids, agent, asker)
    MemoryStore().add([memory.model_copy(update={"shared": not undo}) for memory in memories])
    print(f"{'Made private' if undo else 'Shared'}: {len(memories)}.")


@app.command()
def delete(ids: Ids = None, agent: Agent = None, asker: Asker = None) -> None:
    """Delete memories: by id, or all of an agent's or an asker's."""
    from moothall.memory.store import MemoryStore

    memories = _select(ids, agent, asker)
    MemoryStore().delete(memories)
    print(f"Deleted: {len(memories)}.")


def _list_matching(agent: str | None, asker: str | None, limit: int = -1) -> "Sequence[Memory]":
    from moothall.memory.store import MemoryStore
    from moothall.protocol.team.cards import handle_for

    return MemoryStore().list_for(agent and handle_for(agent), asker, limit)


def _select(ids: list[str] | None, agent: str | None, asker: str | None) -> "Sequence[Memory]":
    from moothall.memory.store import MemoryStore

    if bool(ids) == bool(agent or asker):
        raise SetupError("Say which memories: give either their ids, or --agent or --asker.")
    if not ids:
        return _list_matching(agent, asker)
    found = MemoryStore().find(ids)
    if missing := set(ids) - {memory.id for memory in found}:
        raise SetupError(
            f"There is no memory {min(missing)}. `moothall memory list` gives the ids."
        )
    return found
