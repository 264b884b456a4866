"""The hub's tokens and cards: the fold of its own log."""

import re
import secrets
from collections import Counter, defaultdict, deque
from collections.abc import Callable

from moothall.errors import Refusal, suggest_name
from moothall.hub.directory.oversight_state import OversightState
from moothall.hub.directory.principal import LOCAL_ADMIN, Principal
from moothall.hub.logs.journal import Journal
from moothall.hub.rooms.live_room import now_ms
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.directory import Issued, Left, Registered, Revoked, Token, TokenUse
from moothall.protocol.log.facts import Fact
from moothall.protocol.requests import END_OF_LOG
from moothall.protocol.team.cards import HUB, Role
from moothall.protocol.team.owners import STOCK_OWNER_PREFIX
from moothall.protocol.values import sha256
from moothall.store.tables.logs import LogStore
from moothall.store.tables.quota import Bill

ADMIN = "admin"
_BROWSER_MS = 12 * 3_600_000
_MAX_SIGN_INS = 1000
"""Tickets and browsers' tokens for one owner, in the time that they last. An owner who is out of
storage must still be able to sign in and read, so this bounds them in its place."""


class Directory:
    def __init__(self, logs: LogStore) -> None:
        self.tokens: dict[str, Issued] = {}
        """Those that are not revoked, by digest."""
        self.has_issued = False
        self.agents: dict[str, Registered] = {}
        self.on_card_change: Callable[[str], None] = lambda handle: None
        self.on_leave: Callable[[Registered], None] = lambda agent: None
        self.oversight = OversightState()
        self._owners: dict[str, str] = {}
        self._owned: Counter[str] = Counter()
        self._sign_ins: defaultdict[str, deque[int]] = defaultdict(
            lambda: deque(maxlen=_MAX_SIGN_INS)
        )
        """When each owner's latest ones expire, whether or not they have been revoked."""
        self._journal = Journal(HUB, logs, self._apply)

    async def authenticate(self, token: str) -> Principal:
        """Another process may have issued or revoked the token a moment ago."""
        digest = sha256(token.encode(errors="replace"))
        if self._valid(digest):
            await self.catch_up()
        elif token:
            await self._journal.catch_up_sparingly()
        if (issued := self._valid(digest)) is None:
            raise _not_valid()
        return Principal(issued.name, issued.role, digest, issued.use)

    def require_valid(self, principal: Principal) -> None:
        if principal.token is not None and not self._valid(principal.token):
            raise _not_valid()

    async def issue(self, by: Principal, name: str, role: Role, seconds: float | None) -> Token:
        if name in (LOCAL_ADMIN.name, HUB) or not re.fullmatch(r"\w[\w.@+-]{0,63}", name):
            raise Refusal(
                "invalid", f"A token cannot be named {name!r}. Use letters, digits and . @ + - _"
            )
        expires = None if seconds is None else now_ms() + int(seconds * 1000)
        return await self._issue(by, name, role, expires, "token")

    async def issue_first_admin(self) -> str | None:
        """An admin's token, if the hub has never had any. Of several replicas, one gets it."""
        secret, issued = _mint(ADMIN, "admin", None)
        await self.record(LOCAL_ADMIN, lambda: None if self.has_issued else issued)
        return secret if issued.digest in self.tokens else None

    async def issue_ticket(self, by: Principal) -> Token:
        """On the hub's own machine, the link signs its first admin in."""
        name = ADMIN if by == LOCAL_ADMIN else by.name
        return await self._issue(by, name, by.role, self._browser_expiry(by), "ticket")

    async def sign_in(self, by: Principal) -> Token:
        """Swap a token or a link for a browser's token. That of a link is spent by it."""
        expires = self._browser_expiry(by)
        if by.use == "ticket":
            await self.sign_out(by)
        return await self._issue(by, by.name, by.role, expires, "browser")

    async def sign_out(self, by: Principal) -> None:
        def decide() -> Fact:
            self.require_valid(by)
            return Revoked(name=by.name, digest=by.token)

        if by.use == "token":
            raise Refusal("invalid", "This is no browser's token. Use `moothall token revoke`.")
        await self.record(by, decide)

    @property
    def listed_tokens(self) -> list[Token]:
        own = (
            t
            for t in self.tokens.values()
            if t.use == "token" and not t.name.startswith(STOCK_OWNER_PREFIX)
        )
        return [Token(name=t.name, role=t.role, expires=t.expires) for t in own]

    def issue_unstored(self, name: str, role: Role = "agent") -> str:
        """A token for an agent that `serve` starts. It is not stored, so it ends with the hub."""
        token, issued = _mint(f"{STOCK_OWNER_PREFIX}{name}", role, None)
        self.tokens[issued.digest] = issued
        return token

    async def revoke(self, by: Principal, name: str) -> None:
        def decide() -> Fact:
            if name not in (names := sorted({token.name for token in self.tokens.values()})):
                raise Refusal("unknown", f"No token is named {name}. {suggest_name(name, names)}")
            return Revoked(name=name)

        await self.record(by, decide)

    async def register(self, by: Principal, agent: Registered, limits: HubLimits) -> None:
        handle = agent.card.handle

        def decide() -> Fact | None:
            if handle == HUB or self._owners.get(handle, by.name) != by.name:
                raise Refusal(
                    "forbidden",
                    f"The handle {handle} is someone else's. Rename yours, or have an admin run "
                    f"`moothall leave {handle}`.",
                )
            if handle not in self._owners and self._owned[by.name] >= limits.agents:
                raise limits.refusal("agents", "Reuse a handle.")
            return None if self.agents.get(handle) == agent else agent

        await self.record(by, decide)

    async def remove(self, by: Principal, handle: str) -> None:
        def decide() -> Fact | None:
            if handle not in self._owners:
                raise Refusal("unknown", f"No agent has the handle {handle:.64}.")
            if self._owners[handle] != by.name and by.role != "admin":
                raise Refusal("forbidden", f"The handle {handle} is someone else's.")
            released = by.role == "admin"
            return (
                Left(handle=handle, released=released)
                if released or handle in self.agents
                else None
            )

        await self.record(by, decide)

    async def catch_up(self) -> None:
        await self._journal.catch_up()

    async def record(
        self, by: Principal, decide: Callable[[], Fact | None], bill: Bill | None = None
    ) -> None:
        await self._journal.record(f"@{by.name}", decide, bill)

    async def _issue(
        self, by: Principal, name: str, role: Role, expires: int | None, use: TokenUse
    ) -> Token:
        if name.startswith(STOCK_OWNER_PREFIX):
            raise Refusal("forbidden", "The hub's own agents cannot sign in.")
        secret, issued = _mint(name, role, expires, use)

        def decide() -> Fact:
            earlier = self._sign_ins[name]
            if use != "token" and len(earlier) == _MAX_SIGN_INS and earlier[0] > now_ms():
                why = f"{name} has had {_MAX_SIGN_INS} tickets and sign-ins within twelve hours"
                raise Refusal("busy", f"{why}. Keep a sign-in for longer, or use a token.")
            return issued

        await self.record(by, decide)
        return Token(name=name, role=role, expires=expires, secret=secret)

    def _valid(self, digest: str) -> Issued | None:
        issued = self.tokens.get(digest)
        return issued if issued and (issued.expires is None or issued.expires > now_ms()) else None

    def _browser_expiry(self, by: Principal) -> int:
        """What comes of a token never outlasts it."""
        own = self.tokens.get(by.token or "")
        return min(now_ms() + _BROWSER_MS, (own and own.expires) or END_OF_LOG)

    def _apply(self, fact: Fact) -> None:
        self.oversight.apply(fact)
        match fact:
            case Issued():
                self.tokens[fact.digest] = fact
                self.has_issued |= fact.use == "token"
                if fact.use != "token":
                    self._sign_ins[fact.name].append(fact.expires or END_OF_LOG)
            case Revoked(digest=str(digest)):
                self.tokens.pop(digest, None)
            case Revoked():
                self.tokens = {d: t for d, t in self.tokens.items() if t.name != fact.name}
            case Registered():
                handle = fact.card.handle
                self._owned[fact.owner] += handle not in self._owners
                self.agents[handle], self._owners[handle] = fact, fact.owner
                self.on_card_change(handle)
            case Left():
                if agent := self.agents.pop(fact.handle, None):
                    self.on_leave(agent)
                if fact.released:
                    self._owned[self._owners.pop(fact.handle)] -= 1
                self.on_card_change(fact.handle)


def _mint(
    name: str, role: Role, expires: int | None, use: TokenUse = "token"
) -> tuple[str, Issued]:
    # Too random to guess, so a plain hash keeps it as well as a slow one would.
    token = f"mh_{secrets.token_hex(24)}"
    digest = sha256(token.encode())
    return token, Issued(name=name, role=role, digest=digest, expires=expires, use=use)


def _not_valid() -> Refusal:
    return Refusal(
        "unauthorized",
        "The token is missing, unknown, expired or revoked. Set MOOTHALL_TOKEN to one from "
        "`moothall token create` on the hub's machine.",
    )
