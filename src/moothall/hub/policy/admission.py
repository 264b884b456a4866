"""Turn the charter that a client sent into one that the hub vouches for.

Who owns each member, and what a registered validator's verdicts rest on, come from the directory
and never from the client. Receipts repeat both.
"""

from collections.abc import Mapping
from typing import NamedTuple

from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal, may_use
from moothall.protocol.log.directory import Registered
from moothall.protocol.team.cards import DEFAULT_TEAM, STOCK_VALIDATOR, Card
from moothall.protocol.team.charter import Charter, GateCheck, Member

Agents = Mapping[str, Registered]


def find_agent(agents: Agents, handle: str, user: str) -> Registered:
    """Return the agent with this handle. Raise Refusal unless the user may use one."""
    agent = agents.get(handle)
    if agent is None:
        raise Refusal(
            "unknown", f"The hub has no agent {handle:.64}. `moothall agents` lists those it has."
        )
    if not may_use(user, agent):
        raise Refusal(
            "forbidden", f"{handle} takes no work from {user}. Its owner can add `--allow {user}`."
        )
    return agent


def find_lead(agents: Agents) -> Registered:
    """Return the hub's own lead, which forms a team for a goal that names none."""
    team = agents.get(DEFAULT_TEAM)
    # Goals that name no team must not go to whoever took the handle first.
    if team is None or not team.operator:
        raise Refusal(
            "invalid",
            "This hub has no lead to form a team. Name a `team`, or have it started with --model.",
        )
    return team


def as_member(agent: Registered) -> Member:
    card = agent.card
    return Member(
        name=card.name,
        description=card.search_text,
        agent=card.handle,
        owner=agent.owner,
        operator=agent.operator,
        version=agent.version,
    )


def stock_validator(agents: Agents) -> Member:
    """Return the hub's stock validator as a member. Raise Refusal if it has not joined yet."""
    stock = agents.get(STOCK_VALIDATOR)
    if not (stock and stock.operator and stock.card.takes_terms):
        raise Refusal("busy", "The hub's stock validator has not started. Try again shortly.")
    return as_member(stock).model_copy(update={"speaks": False})


def admit_charter(charter: Charter, asker: Principal, agents: Agents) -> Charter:
    """Admit an asker's own team. The asker serves each member that names no agent."""
    host = _Host(agent=None, owner=asker.name, operator=asker.is_operator)
    return _admit(charter, host, agents).with_supplier("")


def admit_team(team: Registered, agents: Agents) -> Charter:
    """Admit a registered team. It uses other agents by its owner's rights, not the asker's."""
    assert team.offer is not None
    host = _Host(agent=team.card.handle, owner=team.owner, operator=team.operator)
    charter = _admit(team.offer.charter, host, agents).with_supplier(team.owner)
    return charter.model_copy(update={"origin": None})


def require_matching_validator(card: Card, *, has_terms: bool) -> None:
    """Refuse a stock validator for a check without terms, and any other for one with terms."""
    if card.takes_terms and not has_terms:
        raise Refusal(
            "invalid", f"{card.handle} runs stock checks. Add `by: {card.handle}` to one."
        )
    if has_terms and not card.takes_terms:
        raise Refusal("invalid", f"{card.handle} runs no stock checks. Use an `agent:` check.")


class _Host(NamedTuple):
    """Whoever serves the members that name no agent, as the fields of such a member."""

    agent: str | None
    owner: str
    operator: bool


def _admit(charter: Charter, host: _Host, agents: Agents) -> Charter:
    members: dict[str, Member] = {}
    taken = {host.agent}
    for handle, member in charter.members.items():
        if member.agent is None:
            part = handle if host.agent else None
            members[handle] = member.model_copy(update={**host._asdict(), "part": part})
            continue
        if member.agent in taken:
            raise Refusal("invalid", f"{member.agent} would be in this team twice. Name it once.")
        taken.add(member.agent)
        role = {"name": member.name, "speaks": member.speaks, "seated": member.seated}
        registered = as_member(find_agent(agents, member.agent, host.owner))
        members[handle] = registered.model_copy(update=role)

    checks = []
    for check in charter.checks:
        validator = charter.members[check.validator].agent
        checks.append(_with_evidence_kind(check, agents[validator].card) if validator else check)
    validator = charter.members[charter.task_validator].agent if charter.task_validator else None
    if validator:
        require_matching_validator(agents[validator].card, has_terms=True)
    set_by_the_hub = {"parent": None, "certificate": None}
    return charter.model_copy(
        update={"members": members, "checks": tuple(checks), **set_by_the_hub}
    )


def _with_evidence_kind(check: GateCheck, validator: Card) -> GateCheck:
    require_matching_validator(validator, has_terms=check.terms is not None)
    kind = check.terms.kind if check.terms else validator.evidence_kind
    return check.model_copy(update={"kind": kind})
