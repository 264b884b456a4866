"""The hub redacts whatever reaches a redacted room that its sender has not.

So it makes no difference by which way text comes in. The originals are kept apart from the log.
"""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import TypeVar
from weakref import WeakKeyDictionary

from moothall.errors import MoothallError, Refusal
from moothall.hub.directory.principal import Principal
from moothall.hub.logs import billing
from moothall.hub.rooms.live_room import LiveRoom
from moothall.privacy.detection.kinds import CUSTOM_PATTERNS, RedactionKind
from moothall.privacy.files import require_redactable
from moothall.privacy.placeholders import Original
from moothall.privacy.redactor import AnyRequest, Redactor
from moothall.privacy.vault import build_kinds, load_patterns, save_patterns
from moothall.protocol import requests
from moothall.protocol.log.directory import Registered
from moothall.protocol.requests import Pattern
from moothall.protocol.strings import words_in
from moothall.protocol.team.charter import Charter
from moothall.protocol.team.owners import STOCK_OWNER_PREFIX
from moothall.store.tables.originals import HubOriginals, HubVault

Opening = TypeVar("Opening", requests.Open, requests.Start)

_UNKNOWN_PATTERNS = (
    "This team has patterns of its own to redact, which the hub has not been told. Send this with "
    "`moothall` from the machine that runs the team, or have its owner join again."
)


class Redaction:
    def __init__(self, originals: HubOriginals) -> None:
        self._originals = originals
        self._redactors = WeakKeyDictionary[LiveRoom, dict[tuple[str, ...], Redactor]]()
        """By the kinds that they find. They hold originals, and so last no longer than the room."""

    async def register(self, team: Registered, patterns: Sequence[Pattern]) -> None:
        if team.offer and _kinds((), patterns):
            async with self._originals.charged_to(billing.for_owner(team.owner)):
                await save_patterns(self._of_team(team), patterns)

    @asynccontextmanager
    async def opening(
        self, request: Opening, by: Principal, room: LiveRoom, under: Registered | LiveRoom | None
    ) -> AsyncIterator[Opening]:
        """The request as it may be logged. `under` is the team that it names, or its parent room.

        If the room does not open after all, nothing of it is kept.
        """
        names: tuple[str, ...] = ()
        asker, team_owner, inherited = by.name, "", None
        if isinstance(under, LiveRoom):
            names, inherited = under.state.charter.redact, self._vault(under)
            asker, team_owner = inherited.asker, by.name
        elif under and under.offer and (names := under.offer.charter.redact):
            inherited, team_owner = self._of_team(under), under.owner
        patterns = await load_patterns(inherited) if inherited and CUSTOM_PATTERNS in names else ()
        if isinstance(request, requests.Open):
            charter, patterns = with_redactions(request.charter, names), patterns + request.patterns
            names, request = charter.redact, request.model_copy(update={"charter": charter})
        if not names:
            yield request
            return

        vault = self._originals.vault(asker, room.id, team_owner)
        kinds = _kinds(_left_to_hub(names, request), patterns)
        if by.name == asker:
            _require_patterns(names, request, kinds)
        if kinds and not isinstance(under, LiveRoom):
            require_redactable(requests.attached_files(request))
        redactor = Redactor(kinds, vault, recalls=False)
        async with self._originals.charged_to(billing.for_room(room.id, asker, by.name)):
            try:
                await save_patterns(vault, patterns)
                yield await redactor.redact_request(request) if kinds else request
            except MoothallError:
                await room.catch_up()
                if not room.head.seq:
                    await self._originals.forget(room.id)
                raise

    async def redacted(self, request: AnyRequest, by: Principal, room: LiveRoom) -> AnyRequest:
        """Any request to a room that is open."""
        asker = room.state.askers[0]
        # An overseer pays for their own words, so that a full asker cannot keep them out.
        steps_in = by.is_overseer and by.name != asker and not hasattr(request, "lease")
        writer = billing.billed_writer(room.state, by.name)
        bill = (
            billing.for_owner(by.name, room.id)
            if steps_in
            else billing.for_room(room.id, asker, writer)
        )
        async with self._originals.charged_to(bill):
            return await self._redacted(request, by, room)

    async def _redacted(self, request: AnyRequest, by: Principal, room: LiveRoom) -> AnyRequest:
        state, vault = room.state, self._vault(room)
        names = state.charter.redact
        if isinstance(request, requests.Resume) and request.charter and by.name == state.asker:
            names = with_redactions(request.charter, names).redact
            if _kinds((), request.patterns):
                await save_patterns(vault, request.patterns)
                self._redactors.pop(room, None)
        left = _left_to_hub(names, request)
        if not (left and any(words_in(request))):
            return request

        redactors = self._redactors.setdefault(room, {})
        if (redactor := redactors.get(left)) is None:
            patterns = await load_patterns(vault) if CUSTOM_PATTERNS in left else ()
            redactor = redactors[left] = Redactor(_kinds(left, patterns), vault)
        redactor.exempt_names(state.charter.names)
        if by.name == state.askers[0] and not hasattr(request, "lease"):
            _require_patterns(names, request, redactor.kinds)
        return await redactor.redact_request(request) if redactor.kinds else request

    async def originals(
        self, codes: Sequence[str], by: Principal, room: LiveRoom
    ) -> dict[str, Original]:
        """The asker may have them all, and the owner of a team those of that team's rooms.

        The stock validator is the operator's, and checks a draft for whoever opened its room.
        """
        state = room.state
        reader = state.asker if by.name.startswith(STOCK_OWNER_PREFIX) else by.name
        if reader == (asker := state.askers[0]):
            return await self._originals.find(asker, codes)
        return await self._originals.find(asker, codes, team_owner=reader)

    def _vault(self, room: LiveRoom) -> HubVault:
        state = room.state
        team_owner = state.asker if state.charter.parent else state.charter.team_owner
        return self._originals.vault(state.askers[0], room.id, team_owner)

    def _of_team(self, team: Registered) -> HubVault:
        """Its place depends on the key, so that a replica with another key finds no patterns."""
        assert team.offer is not None
        version = Original(team.card.handle, team.offer.charter.source)
        place = self._originals.vault(team.owner, "").code_of(version)
        return self._originals.vault(team.owner, f"team/{place}")


def with_redactions(charter: Charter, names: Iterable[str]) -> Charter:
    """A child room redacts all that its parent does."""
    return charter.model_copy(update={"redact": tuple(dict.fromkeys((*charter.redact, *names)))})


def _left_to_hub(names: Iterable[str], request: AnyRequest) -> tuple[str, ...]:
    """A sender's own patterns may be others than the room's, so those are always applied."""
    return tuple(name for name in names if name == CUSTOM_PATTERNS or name not in request.redacted)


def _kinds(names: Iterable[str], patterns: Iterable[Pattern]) -> tuple[RedactionKind, ...]:
    try:
        return build_kinds(names, patterns)
    except ValueError as error:
        raise Refusal("invalid", str(error)) from None


def _require_patterns(
    names: Sequence[str], request: AnyRequest, kinds: Sequence[RedactionKind]
) -> None:
    """Of an asker, whose words the patterns are for. Others have seen only placeholders."""
    if (
        CUSTOM_PATTERNS in names
        and CUSTOM_PATTERNS not in request.redacted
        and not any(kind.pattern for kind in kinds)
    ):
        raise Refusal("invalid", _UNKNOWN_PATTERNS)
