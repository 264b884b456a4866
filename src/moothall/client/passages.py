"""Parts of a prompt that authors and validators share."""

import json
from collections.abc import Iterable, Iterator

from moothall.client.work import Work
from moothall.models.prompt import Passage, Prompt
from moothall.protocol.content import Artifact
from moothall.reading.text import decode


def history(work: Work, prompt: str) -> Iterator[Passage]:
    """What was said before the prompt."""
    messages = list(work.history)
    if messages and messages[-1].text == prompt:
        messages.pop()
    if messages:
        lines = (f"[{message.speaker}] {message.text}" for message in messages)
        yield Passage("The conversation so far:\n" + "\n".join(lines))


def materials(work: Work) -> Iterator[Passage]:
    """The asker's inputs, and the data and files that came with the prompt."""
    for name, text in work.inputs.items():
        yield Passage(f"{name}:\n{text.strip()}")
    if work.data is not None:
        yield Passage(f"Data:\n{json.dumps(work.data, ensure_ascii=False)}")
    shown = {g.artifact.digest for g in work.brief.inputs if g.artifact and g.name in work.inputs}
    yield from files(artifact for artifact in work.artifacts if artifact.digest not in shown)


def files(artifacts: Iterable[Artifact], *, whole: bool = False) -> Iterator[Passage]:
    for artifact in artifacts:
        if artifact.is_media:
            yield Passage(f"The file {artifact.name} is attached.")
        elif (text := decode(artifact.content)) is not None:
            yield Passage(f"The file {artifact.name}:\n{text}", whole=whole)
        else:
            yield Passage(f"The file {artifact.name} ({artifact.size} bytes) cannot be shown.")


def last_error(work: Work) -> Iterator[Passage]:
    if work.brief.error:
        yield Passage(f"Your last reply could not be used. {work.brief.error}")


def review(work: Work, instructions: str) -> Prompt:
    """Ask for an opinion on a draft. The draft is never cut: a pass must cover all of it."""
    draft = work.draft
    assert draft is not None
    data = "" if draft.data is None else json.dumps(draft.data, ensure_ascii=False)
    passages = (
        *history(work, draft.question),
        Passage(f"Request:\n{draft.question}", whole=True),
        *materials(work),
        Passage(f"Draft:\n{draft.text}", whole=True),
        *([Passage(f"The draft's data:\n{data}", whole=True)] if data not in draft.text else []),
        *files(draft.artifacts, whole=True),
        *last_error(work),
    )
    return Prompt(
        system=f"{work.instruction}\n{instructions}".strip(),
        passages=passages,
        attachments=tuple(a for a in (*work.artifacts, *draft.artifacts) if a.is_media),
        schema=work.brief.output,
        vary=bool(work.brief.error),
    )
