"""Present a work's history, inputs and files as parts of a prompt, for authors and judges alike."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from moothall.errors import SetupError
from moothall.formats.decoding import decode, decode_artifact
from moothall.formats.documents.extract import artifact_text, require_readable
from moothall.formats.kinds import detect_kind, is_rtf
from moothall.formats.text import unquoted_json
from moothall.models.prompt import Material, Passage
from moothall.protocol.values import json_text
from moothall.protocol.work.content import Artifact, Message
from moothall.runtime.work import Work

_MIN_REPEAT = 8
"""A shorter text is clearer when it is simply repeated."""
_MIN_QUOTED_FILE = 30
"""A shorter file may stand in an answer by chance."""


def history_passages(work: Work, prompt: str) -> Iterator[Passage]:
    """Yield what was said before `prompt`: any summary, and then the later messages."""
    summary = work.context.summary
    messages = list(work.history[summary.message_count :])
    if messages and messages[-1].text == prompt and not messages[-1].task:
        messages.pop()
    if summary.text:
        if prompt != work.goal:
            yield Passage(f"The goal:\n{work.goal}", whole=True)
        yield Passage(f"A summary of the earlier conversation:\n{summary.text}")
    if messages:
        lines = map(format_message, _without_repeats(work, messages, prompt))
        yield Passage("The conversation so far:\n" + "\n".join(lines))


def earlier_conversation(work: Work) -> Iterator[Passage]:
    """Yield what was said before the goal, in the rooms that this one follows up on."""
    if count := count_earlier_messages(work):
        yield from history_passages(replace(work, history=work.history[:count]), work.goal)


def count_earlier_messages(work: Work) -> int:
    """Return how many messages of the history came before the room's own goal."""
    goals = (index for index, message in enumerate(work.history) if message.kind == "goal")
    return max(goals, default=0)


def format_message(message: Message) -> str:
    """Return the message as a line of a transcript, after its speaker in brackets."""
    task_labels = {
        "task": f"{message.speaker} gives {message.to or 'anyone'} the task {message.task}",
        "answer": f"{message.speaker} has done {message.task}",
        "notice": f"{message.task} failed",
    }
    label = task_labels[message.kind] if message.task else message.speaker
    return f"[{'asker' if label.startswith('@') else label}] {message.text}"


def error_passages(work: Work) -> Iterator[Passage]:
    """Yield why the last reply to this same work was unusable, if it was."""
    if error := work.context.brief.error:
        yield Passage(f"Your last reply could not be used. {error}")


def input_materials(
    work: Work, *, required: bool = False, for_code: bool = False
) -> Iterator[Material]:
    """Yield the asker's inputs, and the data and files that came with the prompt.

    With `required`, no call is made in which the model would see only part of what the asker gave.
    A web page is shown as its content, unless the work is on code, which needs the markup.
    """
    for_code = for_code or work.context.brief.runs_code or any(map(_is_page, _draft_files(work)))
    yield from _text_input_materials(work, required=required, for_code=for_code)
    request = work.draft.question if work.draft else work.prompt
    data = unquoted_json(request, work.data) if _data_is_handed_on(work) else json_text(work.data)
    if work.data is not None and data and not _data_repeats_results(work):
        yield Material(f"Data:\n{data}", name="the request's data", required=required)
    yield from _other_file_materials(work, required=required)


def file_materials(
    artifacts: Iterable[Artifact], *, whole: bool = False, required: bool = False
) -> Iterator[Material]:
    """Yield each file's text, or else a line that says it is attached or cannot be shown."""
    for file in artifacts:
        material = partial(Material, name=file.name, whole=whole, required=required)
        if file.is_media:
            yield material(f"The file {file.name} is attached.")
            continue
        text = _file_text(file)
        if text is None:
            yield _unreadable_material(file, whole=whole, required=required)
        else:
            yield material(f"The file {file.name}:\n{text}")


def attachments(work: Work) -> tuple[Artifact, ...]:
    """Return the pictures and documents that the model must read itself."""
    return tuple(file for file in _media_files(work) if not _is_illustration(work, file))


def illustrations(work: Work) -> tuple[Artifact, ...]:
    """Return the pictures that members have made, which a model may go without."""
    return tuple(file for file in _media_files(work) if _is_illustration(work, file))


def _without_repeats(work: Work, messages: Iterable[Message], prompt: str) -> Iterator[Message]:
    """Yield the messages, with a pointer in place of any answer that the prompt has elsewhere.

    That may be an earlier message, the request, the draft to judge, or a file that an earlier room
    delivered.
    """
    context = work.context
    files = {
        text: f"(the text of {given.name}, shown above)"
        for given in context.brief.inputs
        if given.artifact and given.artifact.digest not in context.queried_digests
        if (text := work.inputs.get(given.name, "").strip())
    }
    pointers = dict(files)
    if work.draft:
        pointers[work.draft.text.strip()] = "(the same text as the draft below)"
    for message in messages:
        text = message.text.strip()
        if message.kind not in ("answer", "say") or len(text) < _MIN_REPEAT:
            yield message
            continue
        if message.task and prompt != work.goal and text in prompt:  # the branches of a split
            pointers.setdefault(text, "(its text is in the request below)")
        shown = pointers.get(text, message.text)
        pointers.setdefault(text, f"(the same text as {message.speaker} gave above)")
        for content, pointer in files.items():
            if len(content) >= _MIN_QUOTED_FILE:
                shown = shown.replace(content, pointer)
        yield message if shown == message.text else message.model_copy(update={"text": shown})


def _text_input_materials(work: Work, *, required: bool, for_code: bool) -> Iterator[Material]:
    context = work.context
    digests = {each.name: each.artifact.digest for each in context.brief.inputs if each.artifact}
    files = {file.digest: file for file in work.artifacts}
    for name, text in work.inputs.items():
        digest = digests.get(name, "")
        if digest in context.queried_digests:
            continue
        file = files.get(digest)
        if file and is_rtf(file.content):
            yield _unreadable_material(file, required=required)
            continue
        if file and detect_kind(file.name, file.content) and not (for_code and _is_page(file)):
            with suppress(SetupError):  # a page that a script draws has only its source
                text = artifact_text(file)
        yield Material(f"{name}:\n{text.strip()}", name=name, required=required)


def _other_file_materials(work: Work, *, required: bool) -> Iterator[Material]:
    since_goal = takewhile(lambda message: message.kind != "goal", reversed(work.history))
    answers = [message.text.encode() for message in since_goal if message.kind == "answer"]
    for file in _other_files(work):
        # A file that an answer in this room spells out, as it does code, is not shown twice.
        if any(file.content.strip() in answer for answer in answers):
            continue
        is_from_asker = _is_from_asker(work, file)
        # A script may open a workbook that has no text, such as one of unsaved formulas.
        if is_from_asker and (required or detect_kind(file.name, file.content) != "workbook"):
            require_readable(file)
        yield from file_materials([file], required=required and is_from_asker)


def _other_files(work: Work) -> list[Artifact]:
    """Return the files that are neither among the text inputs nor read through a tool."""
    text_inputs = {
        given.artifact.digest
        for given in work.context.brief.inputs
        if given.artifact and given.name in work.inputs
    }
    excluded = text_inputs | work.context.queried_digests
    return [file for file in work.artifacts if file.digest not in excluded]


def _draft_files(work: Work) -> Iterable[Artifact]:
    return work.draft.artifacts if work.draft else ()


def _media_files(work: Work) -> list[Artifact]:
    return [file for file in (*_other_files(work), *_draft_files(work)) if file.is_media]


def _is_illustration(work: Work, file: Artifact) -> bool:
    return file.media_type.startswith("image/") and not _is_from_asker(work, file)


def _is_from_asker(work: Work, file: Artifact) -> bool:
    inputs = work.context.brief.inputs
    return any(given.artifact and given.artifact.digest == file.digest for given in inputs)


def _is_page(file: Artifact) -> bool:
    return detect_kind(file.name, file.content) == "page"


def _data_is_handed_on(work: Work) -> bool:
    """Return whether `work.data` is that of an earlier step's answer, whose text may hold it."""
    prompt = work.context.brief.prompt.text
    return any(message.kind == "answer" and message.text == prompt for message in work.history)


def _data_repeats_results(work: Work) -> bool:
    """Return whether `work.data` only holds tasks' results, which the history shows already."""
    done = {message.task for message in work.history if message.kind == "answer"}
    return isinstance(work.data, dict) and bool(work.data) and work.data.keys() <= done


def _file_text(file: Artifact) -> str | None:
    """Return the file's text. A web page keeps its markup, since a member wrote it as code."""
    try:
        return decode(file.content) if _is_page(file) else artifact_text(file)
    except SetupError:
        return decode_artifact(file)


def _unreadable_material(
    file: Artifact, *, whole: bool = False, required: bool = False
) -> Material:
    text = f"The file {file.name} ({file.size} bytes) cannot be shown."
    return Material(text, name=file.name, whole=whole, required=required, readable=False)
