"""Hold back tool uses and answers that the policy forbids, or that need people's approval.

An approval is a question that only certain people can answer, and that may need several of them.
"""

from moothall.errors import Refusal
from moothall.protocol.log import facts
from moothall.protocol.log.events import Entry
from moothall.protocol.log.oversight import Ruled
from moothall.protocol.team.cards import HUB, Role
from moothall.protocol.team.charter import GateCheck
from moothall.protocol.team.policy import Approvers, matches, refusal_message
from moothall.protocol.values import digest_of, json_text
from moothall.protocol.work.tool_uses import PAGING_TOOLS, Observation, ToolIntent
from moothall.protocol.work.verdicts import Verdict
from moothall.rules import commands
from moothall.rules.gate.checks import tool_audience
from moothall.rules.gate.verdicts import record_verdict
from moothall.rules.state.room import Job, Room
from moothall.rules.state.task import TaskState


def decide_tool_use(room: Room, job: Job, intent: ToolIntent) -> list[Entry]:
    """Record the intent; or the intent and its refusal; or the question to put to people first."""
    policy = room.charter.permits
    audience = tool_audience(room, job)
    acted = Entry(job.member, facts.Acted(work=job.number, intent=intent), audience)

    def refuse(why: str) -> list[Entry]:
        outcome = Observation(key=intent.key, text=why, failed=True)
        return [acted, Entry(HUB, facts.Observed(work=job.number, observation=outcome), audience)]

    if intent.tool in PAGING_TOOLS:
        return [acted]
    if not matches(intent.tool, policy.tools):
        return refuse(refusal_message("tools", f"forbids {intent.tool:.64}", "Do without it."))
    for number, approvers in enumerate(policy.approvals):
        if not matches(intent.tool, approvers.tools):
            continue
        # The key covers the arguments, so an approval holds for this exact use and no other.
        key = digest_of([number, intent.key, intent.tool, intent.arguments])
        if key not in job.approval_outcomes:
            arguments = json_text(intent.arguments)
            text = f"May {job.member} use {intent.tool}({arguments})?"
            return [_ask_approvers(room, job.number, job.member, text, key, approvers)]
        if why := job.approval_outcomes[key]:
            return refuse(refusal_message("approvals", "holds this use back", why))
    return [acted]


def ask_to_approve_answer(room: Room, task: TaskState, check: GateCheck) -> Entry:
    """Return the question for an approval check.

    It follows the offer of that check at once and suspends it, so no agent is ever handed the job.
    """
    assert task.pending_draft is not None
    assert check.approvers is not None
    draft = task.pending_draft.content
    data = "" if draft.data is None else json_text(draft.data)
    files = ", ".join(file.name for file in draft.artifacts)
    parts = ("May this be delivered?", draft.text, "" if data == draft.text else data, files)
    text = "\n\n".join(filter(None, parts))
    work = room.offer_count + 1
    return _ask_approvers(room, work, check.validator, text, check.name, check.approvers)


def approve(room: Room, command: commands.Approve) -> list[Entry]:
    """Record one person's yes or no. The last yes that is needed, or any no, ends the question."""
    asked = room.find_open_question(command.question)
    if asked is None and 0 < command.question <= room.question_count:
        if command.approves:
            return []  # it was sent again, or others were quicker
        raise Refusal("stale", "That has been decided already. You can still cancel the room.")
    if asked is None or asked.approvers is None:
        raise Refusal("unknown", "The room has no such question that needs approval.")
    if room.pause or not room.is_open:
        raise Refusal("stale", f"The room is {'paused' if room.pause else room.status}. Resume it.")
    job = room.jobs[asked.work]
    _require_eligible(room, job, asked.approvers, command)
    if command.approves and command.by in job.approved_by:
        return []

    ruled = Ruled(
        work=job.number, question=asked.question, approves=command.approves, text=command.text
    )
    entries = [Entry(f"@{command.by}", ruled, (job.member,))]
    if command.approves:
        approved_by = (*job.approved_by, command.by)
        if len(approved_by) < asked.approvers.people:
            return entries
        people = ", ".join(approved_by)
        verdict = Verdict("pass", f"Approved by {people}.")
    else:
        people = command.by
        verdict = Verdict("reject", refusal_text(command.by, ruled))

    replied = facts.Replied(work=job.number, question=asked.question, text=verdict.reason)
    entries.append(Entry(HUB, replied, (job.member,)))
    if job.check and job.check.approvers:
        judged = record_verdict(room, job, verdict)
        entries.append(judged._replace(fact=judged.fact.model_copy(update={"owner": people})))
    return entries


def can_approve(room: Room, asked: facts.Questioned, name: str, role: Role) -> bool:
    """Whether this person's approval of the question would count."""
    try:
        return bool(approve(room, commands.Approve(name, role, asked.question, approves=True)))
    except Refusal:
        return False


def refusal_text(person: str, ruled: Ruled) -> str:
    """Return what a member is told when a person does not approve."""
    return f"{person} did not approve. {ruled.text}".strip()


def _ask_approvers(
    room: Room, work: int, member: str, text: str, key: str, approvers: Approvers
) -> Entry:
    asked = facts.Questioned(
        work=work, question=room.question_count + 1, text=text, key=key, approvers=approvers
    )
    return Entry(HUB, asked, (member,))


def _require_eligible(
    room: Room, job: Job, approvers: Approvers, command: commands.Approve
) -> None:
    """Refuse a person who lacks the role, or who would approve their own agent."""
    if "asker" in approvers.roles and command.by == room.askers[0]:
        return
    if command.role == "asker" or command.role not in approvers.roles:
        raise Refusal("forbidden", refusal_message("approvals", f"needs {approvers}", "Ask them."))
    draft = room.tasks[job.task].pending_draft
    member = draft.author if draft and job.check and job.check.approvers else job.member
    if command.approves and command.by == room.charter.members[member].owner:
        what = "lets nobody approve their own agent"
        raise Refusal("forbidden", refusal_message("approvals", what, "Ask someone else."))
