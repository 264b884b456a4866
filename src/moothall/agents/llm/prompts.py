"""What a model is shown. What stays the same between attempts comes first, for prefix caches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from moothall.agents.llm import impossible_tasks
from moothall.models.prompt import Passage, Prompt, ReplyForm
from moothall.protocol.team.cards import Card
from moothall.rules.governance.erasure import MEMORY_PREAMBLE
from moothall.runtime.prompts import passages
from moothall.runtime.work import Work

if TYPE_CHECKING:
    from moothall.memory.store import Memory

_REJECTED = "That was rejected."
_MEND_CODE = "Find the cause, and reply with a corrected answer in full."
_MEND_PROSE = "Reply with the corrected answer in full, and with no comment on it."


def default_system_prompt(card: Card) -> str:
    return f"You are {card.name}. {card.description}".strip()


def draft_prompt(
    work: Work,
    role: str,
    notes: Sequence[Passage] = (),
    *,
    form: ReplyForm | None,
    small: bool = False,
    whole_files: bool = False,
) -> Prompt:
    """The request comes last, since a small model imitates whatever it read last.

    Two repairs are followed by a fresh sample, since a model can get stuck on its own draft. A
    small one mostly copies the code that it is shown, so one repair is followed by four samples.
    Without a `form`, the draft is not wanted yet. With `whole_files`, the asker's are required.
    """
    instruction, context, wanted = _setting(work)
    last = work.brief.rejections[-1] if work.brief.rejections else None
    request = [*_news(work), Passage(wanted, whole=True), *_effects(work), *notes]
    if small and form == "python":
        last = last if work.attempt % 5 == 2 else None
    elif last and work.attempt % 3 == 1:
        request.insert(0, Passage(f"An earlier answer was rejected.\n{last.feedback}"))
        last = None
    if last and form is None:
        request.insert(
            0, Passage(f"You answered:\n{last.content.text}\n\n{_REJECTED}\n{last.feedback}")
        )
    elif last:
        request += [
            Passage(last.content.text, role="assistant"),
            Passage(f"{_REJECTED}\n{last.feedback}"),
            Passage(_MEND_CODE if form in ("python", "files") else _MEND_PROSE),
        ]
    way_out = ""
    schema = work.brief.output
    if form and work.kind == "task" and not small:  # a small model gives up on what is only hard
        way_out, schema = impossible_tasks.offer_way_out(schema)
    materials = passages.input_materials(
        work, required=whole_files, for_code=form in ("python", "files")
    )
    return Prompt(
        system="\n".join(filter(None, (role, instruction, way_out))),
        passages=(*materials, *context, *request, *passages.error_passages(work)),
        attachments=passages.attachments(work),
        illustrations=passages.illustrations(work),
        schema=schema,
        form=form or "text",
        # A test's failure is news enough for a first repair, which sampling would only blur.
        vary=work.attempt > (2 if form == "python" else 1) or bool(work.brief.error),
    )


def turn_prompt(work: Work, role: str, *, whole_files: bool = False) -> Prompt:
    """The room as a speaker sees it. What is asked about it is for the caller to add."""
    others = (f"{h}: {about}" for h, about in work.members.items() if h != work.brief.member)
    board = (f"{t.name} ({t.to or 'open to bids'}): {t.status}" for t in work.tasks.values())
    rejected = (
        Passage(f"You put forward:\n{last.content.text}\n\n{_REJECTED}\n{last.feedback}")
        for last in work.brief.rejections[-1:]
    )
    return Prompt(
        system=f"{role}\nYour handle is {work.brief.member}. {work.instruction}",
        passages=(
            *passages.input_materials(work, required=whole_files),
            Passage(f"The goal:\n{work.goal}", whole=True),
            *_listing("The others", others),
            *passages.history_passages(work, work.goal),
            *_listing("The tasks", board),
            *_news(work),
            *_effects(work),
            *rejected,
            *passages.error_passages(work),
        ),
        attachments=passages.attachments(work),
        illustrations=passages.illustrations(work),
        vary=bool(work.brief.rejections or work.brief.error),
        may_hand_over=True,
    )


def format_memories(memories: "Iterable[Memory]") -> str:
    titles = {"fact": "Your checked answer to", "lesson": "A lesson from"}
    lines = [f"{MEMORY_PREAMBLE} Retrieve a source before you cite it."]
    for memory in memories:
        inputs = memory.fields.get("inputs")
        given = f", with that room's own {inputs!s:.200}" if inputs else ""
        lines.append(f"{titles[memory.kind]} {memory.about!r:.300}{given}: {memory.text:.1500}")
    return "\n".join(lines)


def _setting(work: Work) -> tuple[str, list[Passage], str]:
    """What goes with the role, what leads up to the request, and the request."""
    if work.kind == "turn":
        return "", list(passages.history_passages(work, work.goal)), work.goal
    own = work.tasks.get(work.brief.task)
    if own and own.by:  # an assigned task needs what it comes after, and none of the talk
        goal = [] if work.prompt == work.goal else [Passage(f"The team's goal:\n{work.goal}")]
        earlier = (work.tasks[name] for name in own.after)
        results = [Passage(f"The result of {task.name}:\n{task.answer}") for task in earlier]
        return work.instruction, goal + results, work.prompt
    if work.instruction and any(message.kind == "answer" for message in work.history[-1:]):
        return (
            "",
            list(passages.history_passages(work, "")),
            work.instruction,
        )  # it builds on a result
    return work.instruction, list(passages.history_passages(work, work.prompt)), work.prompt


def _news(work: Work) -> Iterator[Passage]:
    if work.brief.news:
        yield Passage(work.brief.news)


def _effects(work: Work) -> Iterator[Passage]:
    for name in work.brief.requires.artifacts:
        yield Passage(f"Give the file {name} as a code block, with its name on the line above.")
    for key in work.brief.requires.keys:
        yield Passage(f"You must set the key {key} in the shared state.")


def _listing(title: str, lines: Iterable[str]) -> Iterator[Passage]:
    if text := "\n".join(lines):
        yield Passage(f"{title}:\n{text}")
