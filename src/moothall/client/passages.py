"""Parts of a prompt that authors and validators share."""

import json
from collections.abc import Iterable, Iterator
from itertools import takewhile

from moothall.client.work import Work
from moothall.models.prompt import Passage, Prompt
from moothall.protocol.content import Artifact, Message
from moothall.protocol.verdicts import OPINION_SCHEMA
from moothall.reading.office import text_in
from moothall.reading.text import decode, is_document


def history(work: Work, prompt: str) -> Iterator[Passage]:
    """What was said before the prompt."""
    covered, summary = work.summary
    messages = list(work.history[covered:])
    if messages and messages[-1].text == prompt and not messages[-1].task:
        messages.pop()
    if summary:
        if prompt != work.goal:
            yield Passage(f"The goal:\n{work.goal}", whole=True)
        yield Passage(f"A summary of the earlier conversation:\n{summary}")
    if messages:
        yield Passage("The conversation so far:\n" + "\n".join(map(line, messages)))


def line(message: Message) -> str:
    labels = {
        "task": f"{message.speaker} gives {message.to or 'anyone'} the task {message.task}",
        "answer": f"{message.speaker} has done {message.task}",
        "notice": f"{message.task} failed",
    }
    speaker = labels[message.kind] if message.task else message.speaker
    return f"[{'asker' if speaker.startswith('@') else speaker}] {message.text}"


def materials(work: Work) -> Iterator[Passage]:
    """The asker's inputs, and the data and files that came with the prompt."""
    unshown = {
        g.name for g in work.brief.inputs if g.artifact and g.artifact.digest in work.unshown
    }
    for name, text in work.inputs.items():
        if name not in unshown:
            yield Passage(f"{name}:\n{text.strip()}")
    if work.data is not None and not _repeats_results(work):
        yield Passage(f"Data:\n{json.dumps(work.data, ensure_ascii=False)}")
    # A file that an answer in this room spells out, as it does code, need not be shown twice.
    since = takewhile(lambda message: message.kind != "goal", reversed(work.history))
    said = [message.text.encode() for message in since if message.kind == "answer"]
    yield from files(f for f in _unread(work) if not any(f.content.strip() in s for s in said))


def attachments(work: Work) -> tuple[Artifact, ...]:
    return tuple(file for file in _media(work) if not _is_illustration(work, file))


def illustrations(work: Work) -> tuple[Artifact, ...]:
    return tuple(file for file in _media(work) if _is_illustration(work, file))


def _media(work: Work) -> Iterator[Artifact]:
    drafted = work.draft.artifacts if work.draft else ()
    return (file for file in (*_unread(work), *drafted) if file.is_media)


def _is_illustration(work: Work, file: Artifact) -> bool:
    asked = (given.artifact.digest for given in work.brief.inputs if given.artifact)
    return file.media_type.startswith("image/") and file.digest not in asked


def _unread(work: Work) -> list[Artifact]:
    """The files that are not among the inputs' texts."""
    read = {g.artifact.digest for g in work.brief.inputs if g.artifact and g.name in work.inputs}
    return [artifact for artifact in work.artifacts if artifact.digest not in read | work.unshown]


def _repeats_results(work: Work) -> bool:
    """Tasks' results come as data too, for functions. A model has read them in the history."""
    done = {message.task for message in work.history if message.kind == "answer"}
    return isinstance(work.data, dict) and bool(work.data) and work.data.keys() <= done


def files(artifacts: Iterable[Artifact], *, whole: bool = False) -> Iterator[Passage]:
    for artifact in artifacts:
        if artifact.is_media:
            yield Passage(f"The file {artifact.name} is attached.")
        elif is_document(artifact.content):
            yield Passage(f"The file {artifact.name}:\n{text_in(artifact)}", whole=whole)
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
        attachments=attachments(work),
        illustrations=illustrations(work),
        schema=OPINION_SCHEMA,
        vary=bool(work.brief.error),
    )
