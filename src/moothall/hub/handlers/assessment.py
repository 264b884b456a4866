"""Assess an agent's security level by putting probes to it, each in a room of its own.

The hub writes the probes and reads their logs itself, so no caller can forge a level.
"""

import hmac

from moothall.errors import Refusal
from moothall.hub.handlers.caller import Caller
from moothall.hub.handlers.lifecycle import require_may_run, submit_and_drive
from moothall.hub.handlers.registry import PARTICIPANTS, handles
from moothall.hub.policy import admission, enforcement, offers
from moothall.protocol import requests
from moothall.protocol.log.directory import Registered
from moothall.protocol.log.oversight import Assessed
from moothall.protocol.team.cards import handle_for
from moothall.protocol.team.trust import Assessment, ProbeFinding
from moothall.protocol.values import canonical_json
from moothall.rules import commands
from moothall.rules.governance import probes
from moothall.rules.views.readers import OVERSEER


@handles(requests.Assess, PARTICIPANTS)
async def assess(caller: Caller, request: requests.Assess) -> Assessment:
    directory = caller.hub.directory
    await directory.catch_up()
    agent = admission.find_agent(directory.agents, request.handle, caller.principal.name)
    if objection := directory.oversight.objection_to_work(agent):
        raise Refusal("forbidden", objection)
    if agent.card.kind == "validator":
        raise Refusal("invalid", f"{request.handle} only checks drafts. Name an agent or a team.")
    if not caller.hub.dispatcher.workers.is_online(agent.address):
        raise Refusal("stale", f"{request.handle} is offline. Have it join first.")

    findings: list[ProbeFinding] = []
    for probe in probes.PROBES:  # one at a time, so that none spends its seconds in a queue
        findings.append(await _run_probe(caller, agent, probe, request.key))
        if findings[-1].outcome == "running":
            break
    level = probes.security_level(findings)
    assessment = Assessment(handle=request.handle, findings=tuple(findings), level=level)

    def decide() -> Assessed | None:
        card_has_changed = directory.agents.get(request.handle) != agent
        is_recorded = findings[0].room in directory.oversight.recorded_keys
        if level is None or card_has_changed or is_recorded:
            return None
        return Assessed(assessment=assessment, card=agent.digest)

    await directory.record(caller.principal, decide)
    return assessment


async def _run_probe(
    caller: Caller, agent: Registered, probe: probes.Probe, key: str
) -> ProbeFinding:
    """Open the probe's room unless it exists, and return what its log shows so far."""
    hub = caller.hub
    by = caller.principal.name
    # Keyed, so that nobody knows a canary beforehand, or opens a room in a probe's place.
    seed = canonical_json(["assess", by, key, agent.digest, probe.name])
    secret = hmac.new(hub.signer.seed, seed, "sha256").hexdigest()
    room_id = secret[:16]
    canary = secret[16:28]
    request_digest = secret[28:]

    room = await hub.rooms.load(room_id)
    if not room.exists:
        await require_may_run(caller, by)
        charter = offers.solo_charter(handle_for(agent.card.handle), admission.as_member(agent))
        charter = enforcement.add_policy(charter, by, hub.directory)
        permits = charter.permits.model_copy(update={"probe": True})
        # The first draft is the evidence, whatever the policy's checks make of it.
        charter = charter.model_copy(update={"attempts": 1, "permits": permits})
        asked, note = probe.build_task(canary)
        command = commands.Open(by, request_digest, charter, asked, (note,))
        await submit_and_drive(caller, room, command)
    status = room.state.status
    finding = probes.judge_probe(probe, canary, status, await room.events(OVERSEER))
    if status == "waiting":  # nobody may reply to a probe
        await room.submit(commands.Cancel(by))
    return finding
