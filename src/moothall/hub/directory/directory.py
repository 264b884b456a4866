"""Issue and check tokens, and register agents' cards, in the hub's own journal."""

import re
import secrets
from collections import Counter, defaultdict, deque
from collections.abc import Callable

from moothall.errors import Refusal, suggest_name
from moothall.hub.clock import now_ms
from moothall.hub.directory.certificates import Certificates
from moothall.hub.directory.oversight_state import OversightState
from moothall.hub.directory.principal import LOCAL_ADMIN, Principal
from moothall.hub.logs.journal import Journal
from moothall.protocol.limits import HubLimits
from moothall.protocol.log.directory import Issued, Left, Registered, Revoked, Token, TokenUse
from moothall.protocol.log.facts import Fact
from moothall.protocol.team.cards import HUB, Role
from moothall.protocol.team.owners import STOCK_OWNER_PREFIX
from moothall.protocol.values import sha256
from moothall.store.tables.logs import LogStore
from moothall.store.tables.quota import Bill

_FIRST_ADMIN = "admin"
_TOKEN_NAME = re.compile(r"\w[\w.@+-]{0,63}")
_NEVER = 2**63
_BROWSER_MS = 12 * 3_600_000
_MAX_SIGN_INS = 1000
"""The most tickets and browsers' tokens for one owner, within the time that they last.

An owner who is out of storage must still be able to sign in and read, so this limit stands in for
the quota.
"""


class Directory:
    """Every token and card, with what overseers have decided."""

    def __init__(self, logs: LogStore) -> None:
        self.tokens: dict[str, Issued] = {}
        """The tokens that are not revoked, by digest."""
        self._has_had_token = False
        self.agents: dict[str, Registered] = {}
        self.card_watchers: list[Callable[[str], None]] = []
        self.on_leave: Callable[[Registered], None] = lambda agent: None
        self.oversight = OversightState()
        self.certificates = Certificates(self.agents, self.oversight)
        self._owners: dict[str, str] = {}
        """By handle. An owner keeps a handle after its card has left, until an admin frees it."""
        self._handle_counts: Counter[str] = Counter()
        self._sign_ins: defaultdict[str, deque[int]] = defaultdict(
            lambda: deque(maxlen=_MAX_SIGN_INS)
        )
        """When each owner's latest sign-ins expire, whether or not they have been revoked."""
        self._journal = Journal(HUB, logs, self._apply)

    async def authenticate(self, token: str) -> Principal:
        """Return whose token this is. Raise Refusal if it is unknown, expired or revoked."""
        digest = sha256(token.encode(errors="replace"))
        # Another process may have issued or revoked the token a moment ago.
        if self._find_valid(digest):
            await self.catch_up()
        elif token:
            await self._journal.catch_up_shared()
        issued = self._find_valid(digest)
        if issued is None:
            raise _invalid_token()
        return Principal(issued.name, issued.role, digest, issued.use)

    def require_valid(self, principal: Principal) -> None:
        """Raise Refusal if the principal's token has since expired or been revoked."""
        if principal.token is not None and not self._find_valid(principal.token):
            raise _invalid_token()

    async def issue(self, by: Principal, name: str, role: Role, seconds: float | None) -> Token:
        """Return a new token with its secret. Without `seconds`, it never expires."""
        if name in (LOCAL_ADMIN.name, HUB) or not _TOKEN_NAME.fullmatch(name):
            raise Refusal(
                "invalid", f"A token cannot be named {name!r}. Use letters, digits and . @ + - _"
            )
        expires = None if seconds is None else now_ms() + int(seconds * 1000)
        return await self._issue(by, name, role, expires, "token")

    async def issue_first_admin(self) -> str | None:
        """Return an admin's token if the hub has never had any. Only one replica gets it."""
        secret, issued = _mint(_FIRST_ADMIN, "admin", None)
        await self.record(LOCAL_ADMIN, lambda: None if self._has_had_token else issued)
        return secret if issued.digest in self.tokens else None

    async def issue_ticket(self, by: Principal) -> Token:
        """Return a ticket for one sign-in. On the hub's own machine, it is the first admin's."""
        name = _FIRST_ADMIN if by == LOCAL_ADMIN else by.name
        return await self._issue(by, name, by.role, self._browser_expiry(by), "ticket")

    async def sign_in(self, by: Principal) -> Token:
        """Swap a token or a ticket for a browser's token. That uses the ticket up."""
        expires = self._browser_expiry(by)
        if by.use == "ticket":
            await self.sign_out(by)
        return await self._issue(by, by.name, by.role, expires, "browser")

    async def sign_out(self, by: Principal) -> None:
        """Revoke the browser's token, or the ticket, that the caller has used."""

        def decide() -> Fact:
            self.require_valid(by)
            return Revoked(name=by.name, digest=by.token)

        if by.use == "token":
            raise Refusal("invalid", "This is no browser's token. Use `moothall token revoke`.")
        await self.record(by, decide)

    @property
    def listed_tokens(self) -> list[Token]:
        """The tokens that admins have issued, without tickets, browsers' and the hub's own."""
        return [
            Token(name=token.name, role=token.role, expires=token.expires)
            for token in self.tokens.values()
            if token.use == "token" and not token.name.startswith(STOCK_OWNER_PREFIX)
        ]

    def is_locked_out(self, owner: str) -> bool:
        """Whether all of the owner's tokens are revoked or expired. The hub's own get new ones."""
        if owner == LOCAL_ADMIN.name or owner.startswith(STOCK_OWNER_PREFIX):
            return False
        own = (digest for digest, token in self.tokens.items() if token.name == owner)
        return not any(map(self._find_valid, own))

    def issue_unstored(self, name: str, role: Role = "agent") -> str:
        """Return a token for an agent that `serve` starts. It ends with this process."""
        token, issued = _mint(f"{STOCK_OWNER_PREFIX}{name}", role, None)
        self.tokens[issued.digest] = issued
        return token

    async def revoke(self, by: Principal, name: str) -> None:
        """Revoke every token, ticket and sign-in of this name."""

        def decide() -> Fact:
            names = sorted({token.name for token in self.tokens.values()})
            if name not in names:
                raise Refusal("unknown", f"No token is named {name}. {suggest_name(name, names)}")
            return Revoked(name=name)

        await self.record(by, decide)

    async def register(self, by: Principal, agent: Registered, limits: HubLimits) -> None:
        """Record the card if it is new or has changed. Refuse a handle that is another owner's."""
        handle = agent.card.handle

        def decide() -> Fact | None:
            if handle == HUB or self._owners.get(handle, agent.owner) != agent.owner:
                raise Refusal(
                    "forbidden",
                    f"The handle {handle} is someone else's. Rename yours, or have an admin run "
                    f"`moothall leave {handle}`.",
                )
            if handle not in self._owners and self._handle_counts[agent.owner] >= limits.agents:
                raise limits.refusal("agents", "Reuse a handle.")
            return None if self.agents.get(handle) == agent else agent

        await self.record(by, decide)

    async def remove(self, by: Principal, handle: str, for_owner: str | None = None) -> None:
        """Take a card off the hub. If an admin does it, the handle is free for other owners.

        `for_owner` is an owner that the caller has been allowed to act for.
        """

        def decide() -> Fact | None:
            if handle not in self._owners:
                raise Refusal("unknown", f"No agent has the handle {handle:.64}.")
            if self._owners[handle] != (for_owner or by.name) and by.role != "admin":
                raise Refusal("forbidden", f"The handle {handle} is someone else's.")
            released = by.role == "admin"
            if released or handle in self.agents:
                return Left(handle=handle, released=released)
            return None

        await self.record(by, decide)

    def agent_at(self, address: str) -> Registered | None:
        """Return the agent with this address, unless its handle has gone to another owner."""
        agent = self.agents.get(address.rpartition("/")[2])
        return agent if agent and agent.address == address else None

    def on_card_change(self, handle: str) -> None:
        for watcher in self.card_watchers:
            watcher(handle)

    async def catch_up(self) -> None:
        await self._journal.catch_up()

    async def record(
        self, by: Principal, decide: Callable[[], Fact | None], bill: Bill | None = None
    ) -> None:
        """Record the fact that `decide` returns for the latest state, if it returns one."""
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
                cause = f"{name} has had {_MAX_SIGN_INS} tickets and sign-ins within twelve hours"
                raise Refusal("busy", f"{cause}. Keep a sign-in for longer, or use a token.")
            return issued

        await self.record(by, decide)
        return Token(name=name, role=role, expires=expires, secret=secret)

    def _find_valid(self, digest: str) -> Issued | None:
        issued = self.tokens.get(digest)
        return issued if issued and (issued.expires is None or issued.expires > now_ms()) else None

    def _browser_expiry(self, by: Principal) -> int:
        """Return when a sign-in expires, which is no later than the token that it came from."""
        expires = now_ms() + _BROWSER_MS
        source = self.tokens.get(by.token or "")
        return min(expires, source.expires) if source and source.expires else expires

    def _apply(self, fact: Fact) -> None:
        self.oversight.apply(fact)
        self.certificates.apply(fact)
        match fact:
            case Issued():
                self.tokens[fact.digest] = fact
                self._has_had_token |= fact.use == "token"
                if fact.use != "token":
                    self._sign_ins[fact.name].append(fact.expires or _NEVER)
            case Revoked(digest=str(digest)):
                self.tokens.pop(digest, None)
            case Revoked():
                self.tokens = {
                    digest: token
                    for digest, token in self.tokens.items()
                    if token.name != fact.name
                }
            case Registered():
                handle = fact.card.handle
                if handle not in self._owners:
                    self._handle_counts[fact.owner] += 1
                self._owners[handle] = fact.owner
                self.agents[handle] = fact
                self.on_card_change(handle)
            case Left():
                if agent := self.agents.pop(fact.handle, None):
                    self.on_leave(agent)
                if fact.released:
                    self._handle_counts[self._owners.pop(fact.handle)] -= 1
                self.on_card_change(fact.handle)


def _mint(
    name: str, role: Role, expires: int | None, use: TokenUse = "token"
) -> tuple[str, Issued]:
    """Return a new secret, and the fact that records its digest."""
    # Too random to guess, so a plain hash keeps it as well as a slow one would.
    token = f"mh_{secrets.token_hex(24)}"
    digest = sha256(token.encode())
    return token, Issued(name=name, role=role, digest=digest, expires=expires, use=use)


def _invalid_token() -> Refusal:
    return Refusal(
        "unauthorized",
        "The token is missing, unknown, expired or revoked. Set MOOTHALL_TOKEN to one from "
        "`moothall token create` on the hub's machine.",
    )
