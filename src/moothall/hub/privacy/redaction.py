"""Redact whatever reaches a redacted room that its sender has not redacted already.

So it makes no difference by which way text comes in. The originals are kept apart from the log.
"""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple, TypeVar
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

OpeningRequest = TypeVar("OpeningRequest", bound=requests.Open | requests.Start)

_UNKNOWN_PATTERNS = (
    "This team has patterns of its own to redact, which the hub has not been told. Send this with "
    "`moothall` from the machine that runs the team, or have its owner join again."
)


class _Inherited(NamedTuple):
    """What a new room takes over from its parent room, or from its registered team."""

    asker: str
    team_owner: str = ""
    names: tuple[str, ...] = ()
    """Of the kinds of data to redact."""
    vault: HubVault | None = None
    """Where the custom patterns are."""


class Redaction:
    """Redacts requests, and gives originals back to those who may have them."""

    def __init__(self, originals: HubOriginals) -> None:
        self._originals = originals
        self._redactors = WeakKeyDictionary[LiveRoom, dict[tuple[str, ...], Redactor]]()
        """By the kinds that they find. They hold originals, and so last no longer than the room."""

    async def save_team_patterns(self, team: Registered, patterns: Sequence[Pattern]) -> None:
        if team.offer and _build_kinds((), patterns):
            async with self._originals.charged_to(billing.for_owner(team.owner)):
                await save_patterns(self._team_vault(team), patterns)

    @asynccontextmanager
    async def redact_opening(
        self,
        request: OpeningRequest,
        by: Principal,
        room: LiveRoom,
        source: Registered | LiveRoom | None,
    ) -> AsyncIterator[OpeningRequest]:
        """Yield the request as it may be logged, and keep none of it if the room does not open.

        `source` is the team that the request names, or the parent room.
        """
        asker, team_owner, names, inherited = self._inherit(by, source)
        patterns = await load_patterns(inherited) if inherited and CUSTOM_PATTERNS in names else ()
        if isinstance(request, requests.Open):
            charter = with_redactions(request.charter, names)
            names = charter.redact
            patterns += request.patterns
            request = request.model_copy(update={"charter": charter})
        if not names:
            yield request
            return

        vault = self._originals.vault(asker, room.id, team_owner)
        kinds = _build_kinds(_left_to_hub(names, request), patterns)
        if by.name == asker:
            _require_patterns(names, request, kinds)
        if kinds and not isinstance(source, LiveRoom):
            require_redactable(requests.attached_files(request))
        redactor = Redactor(kinds, vault, recalls=False)
        async with self._for_new_room(room, asker, by):
            await save_patterns(vault, patterns)
            yield await redactor.redact_request(request) if kinds else request

    @asynccontextmanager
    async def copy_originals(
        self, original: LiveRoom, branch: LiveRoom, by: Principal
    ) -> AsyncIterator[None]:
        """Give a branch what its original knows to redact, unless the block fails to open it."""
        if not original.state.charter.redact:
            yield
            return
        source = self._room_vault(original)
        vault = self._originals.vault(source.asker, branch.id, source.team_owner)
        async with self._for_new_room(branch, source.asker, by):
            await vault.save(await source.load())
            yield

    async def redact(self, request: AnyRequest, by: Principal, room: LiveRoom) -> AnyRequest:
        """Return a request to an existing room as it may be logged."""
        asker = room.state.askers[0]
        # An overseer pays for their own words, so that a full asker cannot keep them out.
        if by.is_overseer and by.name != asker and not hasattr(request, "lease"):
            bill = billing.for_owner(by.name, room.id)
        else:
            bill = billing.for_room(room.id, asker, billing.billed_writer(room.state, by.name))
        async with self._originals.charged_to(bill):
            return await self._redact(request, by, room)

    async def find_originals(
        self, codes: Sequence[str], by: Principal, room: LiveRoom
    ) -> dict[str, Original]:
        """Return originals by code: any to the asker, and to a team's owner those of its rooms."""
        # The stock validator is the operator's, and checks a draft for whoever opened its room.
        reader = room.state.asker if by.name.startswith(STOCK_OWNER_PREFIX) else by.name
        asker = room.state.askers[0]
        if reader == asker:
            return await self._originals.find(asker, codes)
        return await self._originals.find(asker, codes, team_owner=reader)

    @asynccontextmanager
    async def _for_new_room(self, room: LiveRoom, asker: str, by: Principal) -> AsyncIterator[None]:
        """Charge for the originals that the block saves, or forget them if no room comes of it."""
        async with self._originals.charged_to(billing.for_room(room.id, asker, by.name)):
            try:
                yield
            except MoothallError:
                await room.catch_up()
                if not room.exists:
                    await self._originals.forget(room.id)
                raise

    def _inherit(self, by: Principal, source: Registered | LiveRoom | None) -> _Inherited:
        if isinstance(source, LiveRoom):
            vault = self._room_vault(source)
            return _Inherited(vault.asker, by.name, source.state.charter.redact, vault)
        if source and source.offer and source.offer.charter.redact:
            vault = self._team_vault(source)
            return _Inherited(by.name, source.owner, source.offer.charter.redact, vault)
        return _Inherited(by.name)

    async def _redact(self, request: AnyRequest, by: Principal, room: LiveRoom) -> AnyRequest:
        state = room.state
        vault = self._room_vault(room)
        names = state.charter.redact
        if isinstance(request, requests.Resume) and request.charter and by.name == state.asker:
            names = with_redactions(request.charter, names).redact
            if _build_kinds((), request.patterns):
                await save_patterns(vault, request.patterns)
                self._redactors.pop(room, None)
        remaining = _left_to_hub(names, request)
        if not (remaining and any(words_in(request))):
            return request

        redactors = self._redactors.setdefault(room, {})
        if remaining not in redactors:
            patterns = await load_patterns(vault) if CUSTOM_PATTERNS in remaining else ()
            redactors[remaining] = Redactor(_build_kinds(remaining, patterns), vault)
        redactor = redactors[remaining]
        redactor.exempt_names(state.charter.names)
        if by.name == state.askers[0] and not hasattr(request, "lease"):
            _require_patterns(names, request, redactor.kinds)
        return await redactor.redact_request(request) if redactor.kinds else request

    def _room_vault(self, room: LiveRoom) -> HubVault:
        state = room.state
        team_owner = state.asker if state.charter.parent else state.charter.team_owner
        return self._originals.vault(state.askers[0], room.id, team_owner)

    def _team_vault(self, team: Registered) -> HubVault:
        assert team.offer is not None
        version = Original(team.card.handle, team.offer.charter.source)
        # The name depends on the key, so that a replica with another key finds no patterns.
        name = self._originals.vault(team.owner, "").code_of(version)
        return self._originals.vault(team.owner, f"team/{name}")


def with_redactions(charter: Charter, names: Iterable[str]) -> Charter:
    """Return the charter with these further kinds to redact, such as its parent room's."""
    return charter.model_copy(update={"redact": tuple(dict.fromkeys((*charter.redact, *names)))})


def _left_to_hub(names: Iterable[str], request: AnyRequest) -> tuple[str, ...]:
    """Return the kinds that the sender has not redacted, and always the room's own patterns."""
    # A sender's custom patterns may be others than the room's.
    return tuple(name for name in names if name == CUSTOM_PATTERNS or name not in request.redacted)


def _build_kinds(names: Iterable[str], patterns: Iterable[Pattern]) -> tuple[RedactionKind, ...]:
    try:
        return build_kinds(names, patterns)
    except ValueError as error:
        raise Refusal("invalid", str(error)) from None


def _require_patterns(
    names: Sequence[str], request: AnyRequest, kinds: Sequence[RedactionKind]
) -> None:
    """Refuse an asker's words if neither the asker nor the hub can apply the custom patterns.

    Other senders need no such check, since they have seen only placeholders.
    """
    are_needed = CUSTOM_PATTERNS in names and CUSTOM_PATTERNS not in request.redacted
    if are_needed and not any(kind.pattern for kind in kinds):
        raise Refusal("invalid", _UNKNOWN_PATTERNS)
