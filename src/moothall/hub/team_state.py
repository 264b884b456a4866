"""A team's shared state, which outlives its rooms: the fold of a log of its own."""

from moothall.hub.journal import Journal
from moothall.protocol.facts import Fact, Stored
from moothall.protocol.values import Json, digest_of
from moothall.rules.shared import Shared
from moothall.rules.state import Room
from moothall.store.ledger import Bill
from moothall.store.logs import Logs

PREFIX = "team:"


def log_name(room: Room) -> str:
    """A team is known by its owner and its name."""
    owners = (member.owner for member in room.charter.members.values() if member.part)
    return PREFIX + digest_of([next(owners, room.asker), room.charter.team])[:32]


class TeamState:
    def __init__(self, name: str, logs: Logs) -> None:
        self._shared, self._journal = Shared(), Journal(name, logs, self._apply)

    async def read(self) -> Shared:
        await self._journal.catch_up()
        return self._shared

    async def write(
        self, member: str, write: Stored, expected: tuple[Json] | None, bill: Bill | None
    ) -> None:
        await self._journal.record(
            member, lambda: write if self._shared.is_new(write, expected) else None, bill
        )

    def _apply(self, fact: Fact) -> None:
        if isinstance(fact, Stored):
            self._shared = self._shared.after(fact)
