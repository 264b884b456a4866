"""Run a validator on a draft as its asker will get it, and report what the validator did not see.

Under `redact` a draft holds placeholders, and the asker gets the originals. A validator that
`sees_originals` therefore examines the draft with them put back, or with look-alikes where this
process does not know them. No original may leave in its verdict. Any other validator's verdict
says that it did not see the values.

The draft decides whether this applies, and not the room's `redact`. A placeholder from an earlier
room can reach a room that redacts nothing, and that room's asker gets the original too.
"""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

from pydantic import ValidationError

from moothall.privacy.escaping import restore_escaped
from moothall.privacy.files import restore_file
from moothall.privacy.lookalikes import invent_lookalikes
from moothall.privacy.placeholders import Original, find_codes, restore
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import AnyMove
from moothall.protocol.work.verdicts import VERDICT_ADAPTER, Verdict
from moothall.runtime.moves.return_values import to_move
from moothall.runtime.work import Draft, Work, with_context

Validator = Callable[[Work], Awaitable[object]]

_WORD = re.compile(r"\w{3,}")
_RESTORED_FIELDS = ("data", "goal", "question", "instruction", "inputs")


async def run_validator(validator: Validator, work: Work, *, sees_originals: bool) -> AnyMove:
    """Return the validator's move. A verdict lists all that the validator did not see."""
    assert work.draft is not None
    context = work.context
    draft_text = _searchable_text(work.draft)
    draft_codes = find_codes(draft_text)
    originals: dict[str, Original] = {}
    lookalikes: dict[str, Original] = {}
    if sees_originals:
        request_parts = [work.prompt, *work.inputs, *work.inputs.values(), str(context.brief.terms)]
        request_text = "\n".join(request_parts)
        if draft_codes or find_codes(request_text):
            all_text = f"{draft_text}\n{request_text}"
            originals = await context.restorer.find_originals(all_text)
            lookalikes = invent_lookalikes(all_text)

    move = to_move(await validator(_with_values(work, lookalikes | originals)), context.brief)
    verdict = _parse_verdict(move)
    if verdict is None:
        return move
    if originals:
        disguised = _with_values(work, lookalikes)
        verdict = await _without_originals(verdict, originals, validator, disguised)
    verdict = _with_placeholders(verdict, lookalikes)

    authorship = context.models.authorship
    unseen = [*verdict.unseen, *authorship.unseen]
    asker_has_read_it = bool(context.brief.replies)  # questions are shown with the originals
    if draft_codes - originals.keys() and not asker_has_read_it:
        unseen.append("the values behind the draft's placeholders")
    model = verdict.model or ", ".join(authorship.models) or None
    verdict = replace(verdict, unseen=tuple(unseen), model=model)
    return Completion(data=VERDICT_ADAPTER.dump_python(verdict, mode="json"))


async def _without_originals(
    verdict: Verdict, originals: Mapping[str, Original], validator: Validator, disguised: Work
) -> Verdict:
    """Return a verdict with the same outcome, and no trace of the originals.

    A check's output may hold an original in a form that no detector knows, such as cut in two. So
    the author gets the verdict on the `disguised` draft, if that has the same outcome. Otherwise
    the evidence is dropped, and so is every word that is part of an original.
    """
    if verdict.outcome != "pass":
        second = _parse_verdict(to_move(await validator(disguised), disguised.context.brief))
        if second and second.outcome == verdict.outcome:
            return second
    secret_words = {
        word for original in originals.values() for word in _WORD.findall(original.value.casefold())
    }

    def mask(text: str) -> str:
        return _WORD.sub(lambda word: "…" if word[0].casefold() in secret_words else word[0], text)

    verdict = _with_placeholders(verdict, originals)
    return replace(
        verdict,
        reason=mask(verdict.reason),
        suggestion=mask(verdict.suggestion),
        unseen=tuple(map(mask, verdict.unseen)),
        evidence="",
    )


def _with_values(work: Work, values: Mapping[str, Original]) -> Work:
    """Return the work with these values in place of their placeholders."""
    assert work.draft is not None
    if not values:
        return work
    draft = replace(
        work.draft,
        **restore({name: getattr(work.draft, name) for name in _RESTORED_FIELDS}, values),
        text=restore_escaped(work.draft.text, values),
        artifacts=[restore_file(file, values) for file in work.draft.artifacts],
    )
    brief = work.context.brief
    if brief.terms:
        terms = brief.terms.model_copy(update=restore(brief.terms.model_dump(), values))
        work = with_context(work, brief=brief.model_copy(update={"terms": terms}))
    prompt = restore(work.prompt, values)
    return replace(work, draft=draft, prompt=prompt, goal=draft.goal, inputs=draft.inputs)


def _with_placeholders(verdict: Verdict, values: Mapping[str, Original]) -> Verdict:
    texts = {name: getattr(verdict, name) for name in ("reason", "evidence", "suggestion")}
    for code, (label, value) in values.items():
        texts = {name: text.replace(value, f"{label}_{code}") for name, text in texts.items()}
    return replace(verdict, **texts)


def _parse_verdict(move: AnyMove) -> Verdict | None:
    try:
        return VERDICT_ADAPTER.validate_python(move.data) if isinstance(move, Completion) else None
    except ValidationError:
        return None


def _searchable_text(draft: Draft) -> str:
    """Return a text that holds every placeholder of the draft, its data and its files."""
    parts = [draft.text, str(draft.data)]
    for file in draft.artifacts:
        parts += [file.name, file.content.decode("latin-1")]  # placeholders are ASCII
    return "\n".join(parts)
