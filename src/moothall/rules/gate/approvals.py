"""What the policy forbids a room, and what it leaves to people."""

import json

from moothall.errors import Refusal
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.log.oversight import Ruled
from moothall.protocol.team import policy
from moothall.protocol.team.cards import HUB, Role
from moothall.protocol.team.charter import GateCheck
from moothall.protocol.values import digest_of
from moothall.protocol.work.tool_uses import PAGING_TOOLS, Observation, ToolIntent
from moothall.protocol.work.verdicts import Verdict
from moothall.rules import commands
from moothall.rules.gate import rulings
from moothall.rules.state.room import Job, Room, TaskState, replace


def decide_tool_use(room: Room, job: Job, intent: ToolIntent) -> list[Entry]:
    """The intent; or it and its refusal; or the question that must first be put to people."""
    permits = room.charter.permits
    audience = rulings.tool_audience(room, job)
    acted = Entry(job.member, facts.Acted(work=job.work, intent=intent), audience)

    def refused(why: str) -> list[Entry]:
        outcome = Observation(key=intent.key, text=why, failed=True)
        return [acted, Entry(HUB, facts.Observed(work=job.work, observation=outcome), audience)]

    if intent.tool in PAGING_TOOLS:
        return [acted]
    if not policy.matches(intent.tool, permits.tools):
        return refused(
            policy.refusal_message("tools", f"forbids {intent.tool:.64}", "Do without it.")
        )
    for number, approvers in enumerate(permits.approvals):
        if policy.matches(intent.tool, approvers.tools):
            key = digest_of([number, intent.key, intent.tool, intent.arguments])
            if key not in job.rulings:
                arguments = json.dumps(intent.arguments, ensure_ascii=False)
                text = f"May {job.member} use {intent.tool}({arguments})?"
                return [_question(room, job.work, job.member, text, key, approvers)]
            if why := job.rulings[key]:
                return refused(policy.refusal_message("approvals", "holds this use back", why))
    return [acted]


def ask_to_approve_answer(room: Room, task: TaskState, check: GateCheck) -> Entry:
    """It goes with the offer of this check, so no agent is ever handed that work."""
    assert task.held is not None
    assert check.approvers is not None
    draft = task.held.content
    data = "" if draft.data is None else json.dumps(draft.data, ensure_ascii=False)
    files = ", ".join(file.name for file in draft.artifacts)
    parts = ("May this be delivered?", draft.text, data * (data != draft.text), files)
    text = "\n\n".join(filter(None, parts))
    return _question(room, room.offer_count + 1, check.validator, text, check.name, check.approvers)


def approve(room: Room, command: commands.Approve) -> list[Entry]:
    asked = next((q for q in room.open_questions if q.question == command.question), None)
    if asked is None and 0 < command.question <= room.question_count:
        if command.approves:
            return []  # sent again, or others were quicker
        raise Refusal("stale", "That has been decided already. You can still cancel the room.")
    if asked is None or (approvers := asked.approvers) is None:
        raise Refusal("unknown", "The room has no such question that needs approval.")
    if room.pause or room.status not in ("running", "waiting"):
        raise Refusal("stale", f"The room is {'paused' if room.pause else room.status}. Resume it.")
    job = room.jobs[asked.work]
    _require_standing(room, job, approvers, command)
    if command.approves and command.by in job.approved_by:
        return []

    ruled = Ruled(
        work=job.work, question=asked.question, approves=command.approves, text=command.text
    )
    entries, approved_by = (
        [Entry(f"@{command.by}", ruled, (job.member,))],
        (*job.approved_by, command.by),
    )
    if command.approves and len(approved_by) < approvers.people:
        return entries
    text = f"Approved by {', '.join(approved_by)}." if command.approves else _no(command.by, ruled)
    replied = facts.Replied(work=job.work, question=asked.question, text=text)
    entries.append(Entry(HUB, replied, (job.member,)))
    if job.check and job.check.approvers:
        verdict = rulings.record_verdict(
            room, job, Verdict("pass" if command.approves else "reject", text)
        )
        people = {"owner": ", ".join(approved_by if command.approves else approved_by[-1:])}
        entries.append(verdict._replace(fact=verdict.fact.model_copy(update=people)))
    return entries


def can_approve(room: Room, asked: facts.Questioned, name: str, role: Role) -> bool:
    """Whether this person's approval would count."""
    try:
        return bool(approve(room, commands.Approve(name, role, asked.question, True, "")))
    except Refusal:
        return False


def after(room: Room, by: str, fact: Ruled) -> Room:
    job = room.jobs[fact.work]
    assert job.question is not None
    assert job.question.approvers is not None
    approved_by = (*job.approved_by, by)
    if fact.approves and len(approved_by) < job.question.approvers.people:
        return room.with_job(job, approved_by=approved_by)
    ruling = None if fact.approves else _no(by, fact)
    return room.with_job(
        replace(job, approved_by=()), rulings={**job.rulings, job.question.key: ruling}
    )


def _question(
    room: Room, work: int, member: str, text: str, key: str, approvers: policy.Approvers
) -> Entry:
    asked = facts.Questioned(
        work=work, question=room.question_count + 1, text=text, key=key, approvers=approvers
    )
    return Entry(HUB, asked, (member,))


def _require_standing(
    room: Room, job: Job, approvers: policy.Approvers, command: commands.Approve
) -> None:
    if "asker" in approvers.roles and command.by == room.askers[0]:
        return
    if command.role == "asker" or command.role not in approvers.roles:
        raise Refusal(
            "forbidden", policy.refusal_message("approvals", f"needs {approvers}", "Ask them.")
        )
    held = room.tasks[job.task].held
    doer = held.author if held and job.check and job.check.approvers else job.member
    if command.approves and command.by == room.charter.members[doer].owner:
        what = "lets nobody approve their own agent"
        raise Refusal("forbidden", policy.refusal_message("approvals", what, "Ask someone else."))


def _no(by: str, ruled: Ruled) -> str:
    return f"{by} did not approve. {ruled.text}".strip()
