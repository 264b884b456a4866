"""Turn the charter that a client sent into one that the hub vouches for.

Who owns each member, and what a registered validator's verdicts rest on, come from the directory
and never from the client. Receipts repeat both.
"""

from collections.abc import Mapping

from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal, may_use
from moothall.protocol.log.directory import Registered
from moothall.protocol.team.cards import DEFAULT_TEAM, STOCK_VALIDATOR, Card
from moothall.protocol.team.charter import Charter, GateCheck, Member

Agents = Mapping[str, Registered]


def find_agent(agents: Agents, handle: str, user: str) -> Registered:
    if (agent := agents.get(handle)) is None:
        raise Refusal(
            "unknown", f"The hub has no agent {handle:.64}. `moothall agents` lists those it has."
        )
    if not may_use(user, agent):
        raise Refusal(
            "forbidden", f"{handle} takes no work from {user}. Its owner can add `--allow {user}`."
        )
    return agent


def find_lead(agents: Agents) -> Registered:
    """Only the hub's own: goals that name no team must not go to whoever took the handle first."""
    if (team := agents.get(DEFAULT_TEAM)) is None or not team.operator:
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
    )


def stock_validator(agents: Agents) -> Member:
    stock = agents.get(STOCK_VALIDATOR)
    if not (stock and stock.operator and stock.card.takes_terms):
        raise Refusal("busy", "The hub's stock validator has not started. Try again shortly.")
    return as_member(stock).model_copy(update={"speaks": False})


def admit_charter(charter: Charter, asker: Principal, agents: Agents) -> Charter:
    """For an asker's own team, whose other members the asker serves."""
    guest = Member(name="guest", owner=asker.name, operator=asker.is_operator)
    return _stamped(charter, guest, agents).with_supplier("")


def admit_team(team: Registered, agents: Agents) -> Charter:
    """For a registered team. It uses other agents by its owner's rights, not the asker's."""
    assert team.offer is not None
    guest = Member(name="guest", agent=team.card.handle, owner=team.owner, operator=team.operator)
    charter = _stamped(team.offer.charter, guest, agents).with_supplier(team.owner)
    return charter.model_copy(update={"origin": None})


def _stamped(charter: Charter, guest: Member, agents: Agents) -> Charter:
    members: dict[str, Member] = {}
    for handle, member in charter.members.items():
        if member.agent is None:
            part = handle if guest.agent else None
            stamp = {"agent": guest.agent, "owner": guest.owner, "operator": guest.operator}
            members[handle] = member.model_copy(update={**stamp, "part": part})
        elif member.agent == guest.agent or any(m.agent == member.agent for m in members.values()):
            raise Refusal("invalid", f"{member.agent} would be in this team twice. Name it once.")
        else:
            role = {"name": member.name, "speaks": member.speaks, "seated": member.seated}
            agent = as_member(find_agent(agents, member.agent, guest.owner))
            members[handle] = agent.model_copy(update=role)
    checks = tuple(
        _with_evidence(check, agents[registered])
        if (registered := charter.members[check.validator].agent)
        else check
        for check in charter.checks
    )
    if charter.task_validator and (clerk := charter.members[charter.task_validator].agent):
        require_matching_validator(agents[clerk].card, wanted=True)
    return charter.model_copy(update={"members": members, "checks": checks, "parent": None})


def _with_evidence(check: GateCheck, validator: Registered) -> GateCheck:
    require_matching_validator(card := validator.card, wanted=check.terms is not None)
    return check.model_copy(
        update={"kind": check.terms.kind if check.terms else card.evidence_kind}
    )


def require_matching_validator(card: Card, *, wanted: bool) -> None:
    if card.takes_terms and not wanted:
        raise Refusal(
            "invalid", f"{card.handle} runs stock checks. Add `by: {card.handle}` to one."
        )
    if wanted and not card.takes_terms:
        raise Refusal("invalid", f"{card.handle} runs no stock checks. Use an `agent:` check.")
