"""Have a validator examine a draft as its asker will get it, and report what went unseen.

Under `redact` a draft holds placeholders, and the asker gets the originals. A validator that
`sees_originals` therefore examines the draft with them put back, or with look-alikes where this
process does not know them. Any other validator's verdict says that it did not see them.
"""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

from pydantic import ValidationError

from moothall.privacy.escaping import restore_escaped
from moothall.privacy.files import restore_file
from moothall.privacy.lookalikes import invent_lookalikes
from moothall.privacy.placeholders import Original, find_codes, restore
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import AnyMove
from moothall.protocol.work.verdicts import VERDICT_ADAPTER, Verdict
from moothall.runtime.moves.return_values import to_move
from moothall.runtime.work import Work

Examine = Callable[[Work], Awaitable[object]]

_PART = re.compile(r"\w{3,}")
_DRAFTS_TEXTS = ("data", "goal", "question", "instruction", "inputs")


async def run_validator(examine: Examine, work: Work, *, sees_originals: bool) -> AnyMove:
    """The validator's move. If that is a verdict, it lists all that the validator did not see."""
    assert work.draft is not None
    own = _text_of(work.draft.text, work.draft.data, *work.draft.artifacts)
    originals: dict[str, Original] = {}
    lookalikes: dict[str, Original] = {}
    if sees_originals:
        everything = own + _text_of(work.prompt, work.inputs, work.brief.terms)
        originals = await work.context.restorer.find_originals(everything)
        lookalikes = invent_lookalikes(everything)

    move = to_move(await examine(_with_values(work, lookalikes | originals)), work.brief)
    if (verdict := _verdict_in(move)) is None:
        return move
    if originals:
        harmless = _with_values(work, lookalikes)
        verdict = await _without_originals(verdict, originals, examine, harmless)
    verdict = _with_placeholders(verdict, lookalikes)

    unseen = [*verdict.unseen, *work.meter.authorship.unseen]
    put_to_asker = bool(work.brief.replies)  # who reads questions with the originals restored
    if find_codes(own) - originals.keys() and not put_to_asker:
        unseen.append("the values behind the draft's placeholders")
    model = verdict.model or ", ".join(work.meter.authorship.models) or None
    verdict = replace(verdict, unseen=tuple(unseen), model=model)
    return Completion(data=VERDICT_ADAPTER.dump_python(verdict, mode="json"))


async def _without_originals(
    verdict: Verdict, originals: Mapping[str, Original], examine: Examine, harmless: Work
) -> Verdict:
    """A check's output may hold an original in a form that no detector knows, such as cut in two.

    So the author is told what the check says of the draft without them, if that comes to the same.
    Otherwise its evidence is dropped, and every word that is part of an original.
    """
    if verdict.outcome != "pass":
        second = _verdict_in(to_move(await examine(harmless), harmless.brief))
        if second and second.outcome == verdict.outcome:
            return second
    parts = {part for each in originals.values() for part in _PART.findall(each.value.casefold())}

    def masked(text: str) -> str:
        return _PART.sub(lambda word: "…" if word[0].casefold() in parts else word[0], text)

    verdict = _with_placeholders(verdict, originals)
    return replace(
        verdict,
        reason=masked(verdict.reason),
        suggestion=masked(verdict.suggestion),
        unseen=tuple(map(masked, verdict.unseen)),
        evidence="",
    )


def _with_values(work: Work, values: Mapping[str, Original]) -> Work:
    draft = work.draft
    assert draft is not None
    if not values:
        return work
    texts = restore({name: getattr(draft, name) for name in _DRAFTS_TEXTS}, values)
    texts["text"] = restore_escaped(draft.text, values)
    files = [restore_file(file, values) for file in draft.artifacts]
    brief = work.brief
    if terms := brief.terms:
        terms = terms.model_copy(update=restore(terms.model_dump(), values))
        brief = brief.model_copy(update={"terms": terms})
    return replace(
        work,
        draft=replace(draft, **texts, artifacts=files),
        prompt=restore(work.prompt, values),
        goal=texts["goal"],
        inputs=texts["inputs"],
        brief=brief,
    )


def _with_placeholders(verdict: Verdict, values: Mapping[str, Original]) -> Verdict:
    words = {name: getattr(verdict, name) for name in ("reason", "evidence", "suggestion")}
    for code, (label, value) in values.items():
        words = {name: text.replace(value, f"{label}_{code}") for name, text in words.items()}
    return replace(verdict, **words)


def _verdict_in(move: AnyMove) -> Verdict | None:
    try:
        return VERDICT_ADAPTER.validate_python(move.data) if isinstance(move, Completion) else None
    except ValidationError:
        return None


def _text_of(*parts: object) -> str:
    """Something in which every placeholder of these texts, values and files can be found."""
    return str([(p.name, p.content) if isinstance(p, Artifact) else p for p in parts])
