"""Wrap a client's link, to redact what it sends to a room and restore what the asker receives.

Whatever a client cannot redact, the hub does. See `hub/privacy/redaction.py`.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any
from weakref import WeakValueDictionary

from moothall.client.artifacts import fetch_artifacts
from moothall.privacy.detection.kinds import RedactionKind
from moothall.privacy.files import require_redactable
from moothall.privacy.placeholders import Original
from moothall.privacy.redactor import Redactor
from moothall.privacy.restorer import Restorer
from moothall.privacy.vault import Vault, build_kinds, custom_patterns, load_patterns, save_patterns
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.link.notices import Notice, Welcome
from moothall.protocol.requests import R
from moothall.protocol.strings import words_in
from moothall.protocol.views.brief import Brief, Lease
from moothall.protocol.views.results import Result
from moothall.rules.fold import replay
from moothall.rules.state.room import Room
from moothall.store.local.originals import NO_ROOM, LocalOriginals, RoomVault

_ROOMS_IN_MEMORY = 32


class RedactingLink:
    """A link on which the originals that this machine can redact never leave it."""

    def __init__(
        self, hub: Link, originals: LocalOriginals | None = None, *, is_local: bool = False
    ) -> None:
        """Without a store of `originals`, as in a bridge, all redacting is left to the hub.

        Only a hub that `is_local`, in this very process, is told the patterns of an asker's team.
        """
        self._hub = hub
        self._originals = originals
        self._is_local = is_local
        self._name = ""
        """This client's name on the hub."""
        self._by_lease = WeakValueDictionary[Lease, Redactor]()
        """Each lasts as long as its work, whose thread may go on after the lease has ended."""
        self._parent_redactors = WeakValueDictionary[str, Redactor]()
        """For each child room that this client has opened: the redactor of the work above it."""
        self._cached_redactor = lru_cache(_ROOMS_IN_MEMORY)(self._new_redactor)

    async def request(self, request: requests.Request[R]) -> R:
        redactor = await self._redactor_for(request) if self._originals else None
        if redactor:
            request = await redactor.redact_request(request)
        may_send_patterns = self._is_local or isinstance(request, requests.Register)
        if getattr(request, "patterns", ()) and not may_send_patterns:
            request = request.model_copy(update={"patterns": ()})
        return await self._hub.request(request)

    async def receive(self) -> Notice:
        notice = await self._hub.receive()
        if isinstance(notice, Welcome):
            self._name = notice.name
        return notice

    def start_work(
        self, lease: Lease, brief: Brief, kinds: tuple[RedactionKind, ...]
    ) -> tuple[Redactor | None, Restorer]:
        """Redact these kinds in all that is sent under the lease, while the redactor is kept."""
        if not (kinds and self._originals):
            return None, Restorer(partial(self._originals_at_hub, lease.room))
        parent_redactor = self._parent_redactors.get(lease.room)
        if parent_redactor:
            vault = parent_redactor.vault
        else:
            vault = self._vault(brief.askers[0], lease.room)
        redactor = self._by_lease[lease] = self._cached_redactor(kinds, vault, lease.room)
        if floor := brief.floor:
            known = (*floor.members, *floor.listeners)
            redactor.exempt_names(name for each in known for name in (each.name, each.handle))
        return redactor, Restorer(*redactor.lookups, redactor=redactor)

    def restorer_for(self, room: str) -> Restorer:
        """Return the restorer for what the room's asker receives."""
        look_up = self._originals_as_asker if self._originals else self._originals_at_hub
        return Restorer(partial(look_up, room))

    async def read_result(self, room: str) -> Result:
        """Return the result as the room's asker gets it, with its files' content and originals."""
        result = await self._hub.request(requests.ReadResult(room=room))
        whole = result.model_copy(
            update={"artifacts": await fetch_artifacts(self, room, result.artifacts)}
        )
        return await self.restorer_for(room).restore_result(whole)

    async def remember_patterns(self, room: str, kinds: Sequence[RedactionKind]) -> None:
        """Store the patterns of this client's room, which another machine may have opened."""
        await save_patterns(self._vault(self._name, room), custom_patterns(kinds))

    async def copy_originals(self, room: str, branch: str) -> None:
        """Give a branch what this machine knows to redact in its original."""
        if self._originals and (known := await self._vault(self._name, room).load()):
            await self._vault(self._name, branch).save(known)

    def _new_redactor(self, kinds: tuple[RedactionKind, ...], vault: Vault, room: str) -> Redactor:
        return Redactor(kinds, vault, at_hub=partial(self._originals_at_hub, room))

    async def _redactor_for(self, request: requests.Request[Any]) -> Redactor | None:
        if lease := getattr(request, "lease", None):
            return self._by_lease.get(lease)
        match request:
            case requests.Open() | requests.Start():
                return await self._for_opening(request)
            case requests.Register(offer=offer) if offer and offer.charter.redact:
                kinds = build_kinds(offer.charter.redact, request.patterns)
                return Redactor(kinds, self._vault(self._name, NO_ROOM), recalls=False)
        room = getattr(request, "room", None)
        if room and any(words_in(request)):
            return await self._for_asker(room, request)
        return None

    async def _for_opening(self, request: requests.Open | requests.Start) -> Redactor | None:
        asker = self._name
        parent_redactor = None
        if isinstance(request, requests.Start):
            if not request.team:
                return None
            card = await self._hub.request(requests.ReadCard(handle=request.team))
            kinds = build_kinds(card.redact, ())
        else:
            kinds = build_kinds(request.charter.redact, request.patterns)
            if kinds and request.parent:
                parent_redactor = self._by_lease.get(request.parent)
                parent = await self._read_opening_state(request.parent.room)
                asker = parent.askers[0] if parent else request.parent.room
        if not kinds:
            return None
        room = requests.room_id_for(self._name, request.key)
        if parent_redactor is None:
            require_redactable(requests.attached_files(request))
        else:  # a child room hides what its parent has found; its files come from there or agents
            self._parent_redactors[room] = parent_redactor
        vault = self._vault(asker, room)
        await save_patterns(vault, custom_patterns(kinds))
        return Redactor(kinds, vault, recalls=False)

    async def _for_asker(self, room: str, request: requests.Request[Any]) -> Redactor | None:
        state = await self._read_opening_state(room)
        if state is None or state.asker != self._name:
            return None
        vault = self._vault(state.askers[0], room)
        names = state.charter.redact
        if isinstance(request, requests.Resume) and request.charter:
            names = request.charter.redact
            await save_patterns(vault, request.patterns)
        if not names:
            return None
        redactor = self._new_redactor(build_kinds(names, await load_patterns(vault)), vault, room)
        redactor.exempt_names(state.charter.names)
        return redactor

    async def _originals_as_asker(self, room: str, codes: Sequence[str]) -> dict[str, Original]:
        state = await self._read_opening_state(room)
        if state is None:
            return {}
        if parent := state.charter.parent:
            # A child room's result goes to the parent's work, which must learn no new originals.
            is_redacted_above = any(lease.room == parent.room for lease in self._by_lease)
            if is_redacted_above or not state.charter.redact:
                return {}
        found = await self._vault(state.askers[0], room).find(codes)
        others = [code for code in codes if code not in found]
        return found | await self._originals_at_hub(room, others)

    async def _originals_at_hub(self, room: str, codes: Sequence[str]) -> dict[str, Original]:
        found: dict[str, tuple[str, str]] = {}
        for start in range(0, len(codes), requests.MAX_CODES):
            batch = tuple(codes[start : start + requests.MAX_CODES])
            found |= await self._hub.request(requests.ReadOriginals(room=room, codes=batch))
        return {code: Original(*each) for code, each in found.items()}

    async def _read_opening_state(self, room: str) -> Room | None:
        events = await self._hub.request(requests.ReadEvents(room=room, limit=1))
        return replay(events) if events and events[0].fact else None

    def _vault(self, asker: str, room: str) -> RoomVault:
        assert self._originals is not None
        return self._originals.vault("" if asker == self._name else asker, room)
