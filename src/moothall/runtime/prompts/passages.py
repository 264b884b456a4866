"""Parts of a prompt that authors and validators share."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile

from moothall.errors import SetupError
from moothall.formats.documents.extract import artifact_text, require_readable
from moothall.formats.kinds import detect_kind, is_rtf
from moothall.formats.text import decode, decode_artifact
from moothall.models.prompt import Material, Passage
from moothall.protocol.work.content import Artifact, Message
from moothall.runtime.work import Work


def history_passages(work: Work, prompt: str) -> Iterator[Passage]:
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
        yield Passage("The conversation so far:\n" + "\n".join(map(format_message, messages)))


def format_message(message: Message) -> str:
    labels = {
        "task": f"{message.speaker} gives {message.to or 'anyone'} the task {message.task}",
        "answer": f"{message.speaker} has done {message.task}",
        "notice": f"{message.task} failed",
    }
    speaker = labels[message.kind] if message.task else message.speaker
    return f"[{'asker' if speaker.startswith('@') else speaker}] {message.text}"


def input_materials(
    work: Work, *, required: bool = False, for_code: bool = False
) -> Iterator[Material]:
    """The asker's inputs, and the data and files that came with the prompt.

    With `required`, no call is made in which the model would see only part of what the asker gave.
    A web page is shown as its content, unless the work is on code, which needs its markup.
    """
    drafted = work.draft.artifacts if work.draft else ()
    for_code = for_code or work.brief.runs_code or any(map(_is_page, drafted))
    digests = {g.name: g.artifact.digest for g in work.brief.inputs if g.artifact}
    given = {file.digest: file for file in work.artifacts}
    for name, text in work.inputs.items():
        if (digest := digests.get(name, "")) in work.unshown:
            continue
        file = given.get(digest)
        if file and is_rtf(file.content):
            yield _unshowable(file, required=required)
            continue
        if file and detect_kind(file.name, file.content) and not (for_code and _is_page(file)):
            with suppress(SetupError):  # a page that a script draws has only its source
                text = artifact_text(file)
        yield Material(f"{name}:\n{text.strip()}", name=name, required=required)
    if work.data is not None and not _repeats_results(work):
        data = json.dumps(work.data, ensure_ascii=False)
        yield Material(f"Data:\n{data}", name="the request's data", required=required)
    # A file that an answer in this room spells out, as it does code, need not be shown twice.
    since = takewhile(lambda message: message.kind != "goal", reversed(work.history))
    said = [message.text.encode() for message in since if message.kind == "answer"]
    for file in _unread(work):
        if any(file.content.strip() in text for text in said):
            continue
        is_the_askers = _is_the_askers(work, file)
        # A script may open a workbook that has no text, such as one of unsaved formulas.
        if is_the_askers and (required or detect_kind(file.name, file.content) != "workbook"):
            require_readable(file)
        yield from file_materials([file], required=required and is_the_askers)


def attachments(work: Work) -> tuple[Artifact, ...]:
    return tuple(file for file in _media(work) if not _is_illustration(work, file))


def illustrations(work: Work) -> tuple[Artifact, ...]:
    return tuple(file for file in _media(work) if _is_illustration(work, file))


def _media(work: Work) -> Iterator[Artifact]:
    drafted = work.draft.artifacts if work.draft else ()
    return (file for file in (*_unread(work), *drafted) if file.is_media)


def _is_illustration(work: Work, file: Artifact) -> bool:
    return file.media_type.startswith("image/") and not _is_the_askers(work, file)


def _is_the_askers(work: Work, file: Artifact) -> bool:
    return any(g.artifact and g.artifact.digest == file.digest for g in work.brief.inputs)


def _unread(work: Work) -> list[Artifact]:
    """The files that are not among the inputs' texts."""
    read = {g.artifact.digest for g in work.brief.inputs if g.artifact and g.name in work.inputs}
    return [artifact for artifact in work.artifacts if artifact.digest not in read | work.unshown]


def _repeats_results(work: Work) -> bool:
    """Tasks' results come as data too, for functions. A model has read them in the history."""
    done = {message.task for message in work.history if message.kind == "answer"}
    return isinstance(work.data, dict) and bool(work.data) and work.data.keys() <= done


def file_materials(
    artifacts: Iterable[Artifact], *, whole: bool = False, required: bool = False
) -> Iterator[Material]:
    for artifact in artifacts:
        material = partial(Material, name=artifact.name, whole=whole, required=required)
        if artifact.is_media:
            yield material(f"The file {artifact.name} is attached.")
        elif (text := _shown(artifact)) is not None:
            yield material(f"The file {artifact.name}:\n{text}")
        else:
            yield _unshowable(artifact, whole=whole, required=required)


def _unshowable(file: Artifact, *, whole: bool = False, required: bool = False) -> Material:
    text = f"The file {file.name} ({file.size} bytes) cannot be shown."
    return Material(text, name=file.name, whole=whole, required=required, readable=False)


def _shown(file: Artifact) -> str | None:
    """A page that a member wrote is code."""
    try:
        return decode(file.content) if _is_page(file) else artifact_text(file)
    except SetupError:
        return decode_artifact(file)


def _is_page(file: Artifact) -> bool:
    return detect_kind(file.name, file.content) == "page"


def error_passages(work: Work) -> Iterator[Passage]:
    if work.brief.error:
        yield Passage(f"Your last reply could not be used. {work.brief.error}")
