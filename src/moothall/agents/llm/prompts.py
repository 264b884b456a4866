"""Build the prompts for drafting an answer and for taking a turn.

What stays the same between attempts comes first, for providers' prefix caches. The request comes
last, since a small model imitates whatever it read last.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from moothall.agents.llm.impossible_tasks import offer_way_out
from moothall.agents.llm.repairs import REJECTED, rejected_text, with_last_rejection
from moothall.agents.members import other_members
from moothall.models.prompt import Passage, Prompt, ReplyForm
from moothall.protocol.team.cards import Card
from moothall.rules.governance.erasure import MEMORY_PREAMBLE
from moothall.runtime.prompts import passages
from moothall.runtime.prompts.tuning import CAPABLE, Tuning
from moothall.runtime.work import Work

if TYPE_CHECKING:
    from moothall.memory.store import Memory

_CODE_FORMS = ("python", "files")


class _Framing(NamedTuple):
    instruction: str
    """Added to the system prompt."""
    background: list[Passage]
    request: str


def default_system_prompt(card: Card) -> str:
    return f"You are {card.name}. {card.description}".strip()


def draft_prompt(
    work: Work,
    system_prompt: str,
    notes: Sequence[Passage] = (),
    *,
    form: ReplyForm | None,
    tuning: Tuning = CAPABLE,
    whole_files: bool = False,
    opening: Sequence[Passage] = (),
    opens_conversation: bool = False,
) -> Prompt:
    """Return the prompt that asks for a draft in this form.

    Without a `form`, the prompt only presents the task. With `whole_files`, the model must be shown
    all of the asker's files. One that `opens_conversation` leaves out all that differs between
    attempts: news, rejections and errors.
    """
    brief = work.context.brief
    framing = _frame(work)
    title = "The request:\n" if opening else ""
    request = [Passage(f"{title}{framing.request}", whole=True), *_required_effects(work), *notes]
    if not opens_conversation:
        request = with_last_rejection([*_news(work), *request], work, form, tuning)
        request += passages.error_passages(work)
    way_out = ""
    schema = brief.output
    if form and work.kind == "task" and tuning.offers_way_out:
        way_out, schema = offer_way_out(schema)
    # A test's failure is news enough for a first repair, which sampling would only blur.
    unvaried_attempts = 2 if form == "python" else 1
    return Prompt(
        system="\n".join(filter(None, (system_prompt, framing.instruction, way_out))),
        passages=(
            *opening,
            *passages.input_materials(work, required=whole_files, for_code=form in _CODE_FORMS),
            *framing.background,
            *request,
        ),
        attachments=passages.attachments(work),
        illustrations=passages.illustrations(work),
        schema=schema,
        form=form or "text",
        vary=work.attempt > unvaried_attempts or bool(brief.error),
    )


def turn_prompt(work: Work, system_prompt: str, *, whole_files: bool = False) -> Prompt:
    """Return the room as a speaker sees it. The caller adds the question."""
    brief = work.context.brief
    others = (f"{handle}: {work.members[handle]}" for handle in other_members(work))
    board = (f"{t.name} ({t.to or 'open to bids'}): {t.status}" for t in work.tasks.values())
    last_rejection = (
        Passage(f"You put forward:\n{rejected_text(work)}\n\n{REJECTED}\n{last.feedback}")
        for last in brief.rejections[-1:]
    )
    return Prompt(
        system=f"{system_prompt}\nYour handle is {brief.member}. {work.instruction}",
        passages=(
            *passages.input_materials(work, required=whole_files),
            Passage(f"The goal:\n{work.goal}", whole=True),
            *_titled_list("The others", others),
            *passages.history_passages(work, work.goal),
            *_titled_list("The tasks", board),
            *_news(work),
            *_required_effects(work),
            *last_rejection,
            *passages.error_passages(work),
        ),
        attachments=passages.attachments(work),
        illustrations=passages.illustrations(work),
        vary=bool(brief.rejections or brief.error),
        may_hand_over=True,
    )


def format_memories(memories: "Iterable[Memory]") -> str:
    """Return recalled memories as one note for the model."""
    titles = {"fact": "Your checked answer to", "lesson": "A lesson from"}
    lines = [f"{MEMORY_PREAMBLE} Retrieve a source before you cite it."]
    for memory in memories:
        inputs = memory.fields.get("inputs")
        given = f", with that room's own {inputs!s:.200}" if inputs else ""
        lines.append(f"{titles[memory.kind]} {memory.about!r:.300}{given}: {memory.text:.1500}")
    return "\n".join(lines)


def _frame(work: Work) -> _Framing:
    """Decide which of the work's texts is the request, and what leads up to it."""
    if work.kind == "turn":
        return _Framing("", list(passages.history_passages(work, work.goal)), work.goal)

    task = work.tasks.get(work.context.brief.task)
    if task and task.by:  # an assigned task needs the results before it, and not this room's talk
        background = list(passages.earlier_conversation(work))
        if work.prompt != work.goal:
            background.append(Passage(f"The team's goal:\n{work.goal}"))
        for name in task.after:
            earlier = work.tasks[name]
            title = f"The result of the task {earlier.name}, by {earlier.to}"
            background.append(Passage(f"{title}:\n{earlier.answer}"))
        request = f"Your task:\n{work.prompt}" if background else work.prompt
        return _Framing(work.instruction, background, request)

    builds_on_a_result = bool(work.history) and work.history[-1].kind == "answer"
    if work.instruction and builds_on_a_result:
        return _Framing("", list(passages.history_passages(work, "")), work.instruction)
    history = list(passages.history_passages(work, work.prompt))
    return _Framing(work.instruction, history, work.prompt)


def _news(work: Work) -> Iterator[Passage]:
    if news := work.context.brief.news:
        yield Passage(news)


def _required_effects(work: Work) -> Iterator[Passage]:
    required = work.context.brief.requires
    for name in required.artifacts:
        yield Passage(f"Give the file {name} as a code block, with its name on the line above.")
    for key in required.keys:
        yield Passage(f"You must set the key {key} in the shared state.")


def _titled_list(title: str, lines: Iterable[str]) -> Iterator[Passage]:
    if text := "\n".join(lines):
        yield Passage(f"{title}:\n{text}")
