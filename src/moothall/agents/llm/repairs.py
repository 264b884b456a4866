"""Put a rejection to an author: as the next message of its conversation, or in a fresh prompt."""

from collections.abc import Sequence

from moothall.agents.llm.tool_loop import ToolLoop
from moothall.models.prompt import Passage, ReplyForm
from moothall.protocol.work.content import Completion
from moothall.runtime.past_work import PastWork
from moothall.runtime.prompts.tuning import Tuning
from moothall.runtime.work import Work

REJECTED = "That was rejected."
_REPAIR_CODE = "Find the cause, and reply with a corrected answer in full."
_REPAIR_PROSE = "Reply with the corrected answer in full, and with no comment on it."
_REPAIR_COPY = (
    "Your copy still holds that draft. Mend it, and reply again with a short account of the "
    "whole change. The asker has seen none of your earlier replies."
)


def repair_request(form: ReplyForm, *, edits: bool = False) -> Passage:
    """Return what follows a verdict. `edits` says whether the author edits a working copy."""
    if edits:
        return Passage(_REPAIR_COPY)
    return Passage(_REPAIR_CODE if form in ("python", "files") else _REPAIR_PROSE)


def recall_attempts(
    loop: ToolLoop, work: Work, past: PastWork, notes: Sequence[Passage], request: Passage
) -> None:
    """Add each rejected attempt to the conversation: its rounds, its draft and the verdict.

    `notes` are what the author has worked out since the last verdict.
    """
    rejections = work.context.brief.rejections
    conversation = loop.conversation
    drafts: list[Completion] = []
    for rejection in rejections:
        if attempt := past.attempts.get(rejection.draft):
            loop.recall(attempt, "draft")
        draft = rejection.content
        verdict = f"{REJECTED}\n{rejection.feedback}"
        if _is_shown(work, draft, drafts):
            verdict = f"You then gave an answer that stands above already. {verdict}"
        elif draft.text.strip():
            conversation.add(Passage(draft.text, "assistant"))
        drafts.append(draft)
        conversation.add_rejection(verdict)
        conversation.add(*(notes if rejection is rejections[-1] else ()), request)


def with_last_rejection(
    request: list[Passage], work: Work, form: ReplyForm | None, tuning: Tuning
) -> list[Passage]:
    """Add the last rejected draft for the model to repair, unless it is to start afresh.

    A small model gets stuck on its own draft, so two repairs are followed by a fresh sample. Where
    code is resampled, one repair is followed by four samples.
    """
    rejections = work.context.brief.rejections
    if not rejections:
        return request
    last = rejections[-1]
    if form == "python" and tuning.resamples_code:
        if work.attempt % 5 != 2:
            return request
    elif work.attempt % 3 == 1 and not tuning.keeps_conversation:
        return [Passage(f"An earlier answer was rejected.\n{last.feedback}"), *request]

    verdict = f"{REJECTED}\n{last.feedback}"
    if form is None:
        return [Passage(f"You answered:\n{rejected_text(work)}\n\n{verdict}"), *request]
    draft = Passage(last.content.text, role="assistant")
    return [*request, draft, Passage(verdict), repair_request(form)]


def rejected_text(work: Work) -> str:
    """Return the last rejected draft's text, or a pointer to it if the history shows that."""
    draft = work.context.brief.rejections[-1].content
    return "(a result that stands above)" if _is_shown(work, draft, []) else draft.text


def _is_shown(work: Work, draft: Completion, earlier: Sequence[Completion]) -> bool:
    """Return whether the draft repeats an earlier one, or a result that the prompt shows."""
    if any(_identity(draft) == _identity(each) for each in earlier):
        return True
    task = work.tasks.get(work.context.brief.task)
    if task and task.by:
        results = [work.tasks[name].answer for name in task.after]
    else:
        messages = work.history[work.context.summary.message_count :]
        results = [message.text for message in messages if message.kind == "answer"]
    return bool(draft.text) and draft.text in results


def _identity(draft: Completion) -> object:
    return draft.text, [file.digest for file in draft.artifacts]
