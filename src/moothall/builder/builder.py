"""`Builder`: a hub's part in the team builder. It compiles teams, and never runs one."""

import logging
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from moothall.builder.files import sources
from moothall.builder.files.forms import build_forms
from moothall.builder.files.starters import list_starters
from moothall.builder.journal import SavedTeams
from moothall.builder.offer import BuilderOffer
from moothall.builder.views import Palette, UnlistedTeam
from moothall.errors import Refusal, SetupError
from moothall.hub.directory.principal import LOCAL_ADMIN, Principal
from moothall.hub.hub import Hub
from moothall.privacy.vault import custom_patterns
from moothall.protocol.log.directory import Registered, TeamOffer
from moothall.protocol.requests import Pattern
from moothall.protocol.team.cards import DEFAULT_TEAM, Card
from moothall.protocol.team.owners import BUILDER_OWNER, STOCK_OWNER_PREFIX, UNLISTED_TEAMS
from moothall.teams.team import Team
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")

_COMPILED_KEPT = 64


class Compiled(NamedTuple):
    """A team, as far as the hub needs to know it."""

    card: Card
    offer: TeamOffer
    patterns: tuple[Pattern, ...]
    needs_workspace: bool

    @property
    def unlisted(self) -> UnlistedTeam:
        return UnlistedTeam(
            source=self.offer.charter.source,
            name=self.card.name,
            description=self.card.description,
            goal=self.offer.goal,
            inputs=self.offer.public_inputs,
            redact=self.offer.charter.redact,
        )


class Builder:
    """What the builder's handlers work with."""

    def __init__(self, hub: Hub, offer: BuilderOffer) -> None:
        self.offer = offer
        self.saved = SavedTeams(hub.logs)
        self._directory = hub.directory
        self._limits = hub.limits
        self._redaction = hub.redaction
        self._cached_compile = lru_cache(_COMPILED_KEPT)(self._compile)

    @cached_property
    def palette(self) -> Palette:
        forms = build_forms(self.offer)
        return Palette(forms=forms, starters=list_starters(self.offer), drafter=sources.DRAFTER)

    def require_may_build(self, by: Principal) -> None:
        if by.role not in self.offer.roles or by.name.startswith(STOCK_OWNER_PREFIX):
            roles = " or ".join(self.offer.roles)
            raise Refusal("forbidden", f"Teams are built here with the role {roles}. Ask for that.")

    async def compile(self, source: str, text: str | None = None) -> Compiled:
        """Compile this text, or else the team with this source. Raise SetupError if it is none."""
        if text is None:
            await self.saved.catch_up()
            text = self.saved.texts.get(source)
        return await run_in_thread(self._cached_compile, source, text)

    async def list_templates(self) -> list[UnlistedTeam]:
        """Return the templates that a browser can run. The lead has a card of its own."""
        names = (name for name in self.offer.template_names if name != DEFAULT_TEAM)
        compiled = [await self.compile(sources.TEMPLATE_PREFIX + name) for name in names]
        return [each.unlisted for each in compiled if not each.needs_workspace]

    async def as_agent(self, team: Compiled, card: Card, *, operator: bool) -> Registered:
        """Return the team as the builder's agent with this card, ready for its rooms to open."""
        agent = Registered(
            card=card,
            owner=BUILDER_OWNER,
            operator=operator,
            allow=None,
            offer=team.offer,
            models=tuple(self.offer.models_by_name),
        )
        await self._redaction.save_team_patterns(agent, team.patterns)
        return agent

    async def find_unlisted(self, source: str, asker: Principal) -> Registered:
        """Return a team that has no card, under that of the agent which serves all such teams."""
        is_template = source.startswith(sources.TEMPLATE_PREFIX)
        if not is_template:
            self.require_may_build(asker)
        agent = self._directory.agents.get(UNLISTED_TEAMS)
        if agent is None or agent.owner != BUILDER_OWNER:
            raise Refusal("busy", "The builder has not started. Try again shortly.")
        team = await self.compile(source)
        return await self.as_agent(team, agent.card, operator=is_template or asker.is_operator)

    async def renew_offers(self) -> None:
        """Hold the teams on offer to what the operator offers now, and withdraw any that is not."""
        directory = self._directory
        for handle, old in list(directory.agents.items()):
            if old.owner != BUILDER_OWNER or old.offer is None:
                continue
            try:
                team = await self.compile(old.offer.charter.source)
            except SetupError as error:
                log.warning("The team %s is taken off the hub. %s", handle, error)
                await directory.remove(LOCAL_ADMIN, handle)
            else:
                new = await self.as_agent(team, team.card, operator=old.operator)
                if directory.agents.get(handle) == old:  # unless another version has come since
                    await directory.register(LOCAL_ADMIN, new, self._limits)

    def _compile(self, source: str, text: str | None) -> Compiled:
        team = sources.load_source(source, text, self.offer, {})
        return Compiled(
            card=Team.from_loaded(team).card,
            offer=sources.as_offer(source, team),
            patterns=custom_patterns(team.spec.redact),
            needs_workspace=bool(team.spec.sample and team.spec.sample.workspace),
        )


_BY_HUB = WeakKeyDictionary[Hub, Builder]()


async def enable_builder(hub: Hub, offer: BuilderOffer) -> None:
    builder = _BY_HUB[hub] = Builder(hub, offer)
    hub.find_unlisted_team = builder.find_unlisted
    await hub.directory.catch_up()
    await builder.renew_offers()


def find_builder(hub: Hub) -> Builder | None:
    return _BY_HUB.get(hub)
