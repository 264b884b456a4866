"""Show a judge a draft's files and what its authors' tools gave, with no text twice."""

from collections.abc import Container, Iterator, Mapping, Sequence

from moothall.formats.text import shorten
from moothall.models.prompt import Material
from moothall.parsing.code.blocks import find_code_blocks
from moothall.parsing.code.layout import is_same_code
from moothall.protocol.values import Json, json_text
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.tool_uses import Observation, Source, Use
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.prompts.passages import file_materials
from moothall.runtime.prompts.tuning import PAGE_CHARACTERS
from moothall.runtime.work import Draft, Work

_MAX_CHARACTERS = 300_000
_MAX_CHARACTERS_BESIDE_A_PATCH = 40_000
"""There, most results are only the project's files as the author read them."""
_MIN_REPEAT = 8
_READ_MORE = "read_more"


def draft_files(draft: Draft) -> Iterator[Material]:
    """Yield the draft's files. For one that its text spells out exactly, only say where."""
    for file in draft.artifacts:
        if draft.workspace and is_patch(file):
            patch = file.content.decode(errors="replace")
            text = f"The draft's change to the project, which its text only describes:\n{patch}"
            yield Material(text, name=file.name, whole=True)
            note = "You see only the lines of the project that the change shows."
            yield Material(note, name="the project beyond the patch", readable=False)
        elif place := place_in_text(file, draft.text):
            text = f"The file {file.name} holds exactly {place}."
            yield Material(text, name=file.name, whole=True)
        else:
            yield from file_materials([file], whole=True)


def tool_results(work: Work, uses: Sequence[Use]) -> list[Material]:
    """Return a page of each result. To read on was a further call. Of too many, the last count."""
    assert work.draft is not None
    pointers = {
        file.content.decode(errors="replace").strip(): f"(the draft's file {file.name})"
        for file in work.draft.artifacts
    }
    pointers[work.draft.text.strip()] = "(the draft's text)"
    results: dict[str, Material] = {}  # a later attempt may have made the same call
    cut_tools = set()
    shown: set[Source] = set()
    # From the last, so that a passage stands in a result that is kept if there are too many.
    for use in reversed(uses):
        outcome = use.observation
        if outcome is None or (work.workspace and any(map(is_patch, outcome.artifacts))):
            continue  # the patch shows what came of an edit
        arguments = shorten(json_text(_pointing(use.intent.arguments, pointers)), PAGE_CHARACTERS)
        verb = "It failed" if outcome.failed else "It gave this data"
        call = f"An author used {use.intent.tool}({arguments}). {verb}:"
        result = _without_repeats(outcome, shown).full_text
        if len(result) > PAGE_CHARACTERS:
            cut_tools.add(use.intent.tool)
            result = f"{result[:PAGE_CHARACTERS]}\n[Cut here, of {len(result)} characters.]"
        else:
            shown.update(outcome.sources)
        material = Material(f"{call}\n{result}", name=f"what {use.intent.tool} gave")
        results.setdefault(f"{call}{outcome.full_text}", material)
    limit = _MAX_CHARACTERS_BESIDE_A_PATCH if work.workspace else _MAX_CHARACTERS
    in_order = list(reversed(results.values()))
    return [*_latest(in_order, limit), *_note_on_cuts(cut_tools, uses)]


def _without_repeats(outcome: Observation, shown: Container[Source]) -> Observation:
    sources = (Source(s.name, "(as below)") if s in shown else s for s in outcome.sources)
    return outcome.model_copy(update={"sources": tuple(sources)})


def _note_on_cuts(cut_tools: set[str], uses: Sequence[Use]) -> Iterator[Material]:
    """Disclose the cuts, since an author's pages may be longer. What it read on in is shown."""
    has_read_on = any(use.intent.tool == _READ_MORE for use in uses)
    if cut_tools and (_READ_MORE in cut_tools or not has_read_on):
        name = f"a part of what {' and '.join(sorted(cut_tools))} gave"
        yield Material("The authors may have seen what is cut here.", name=name, readable=False)


def _latest(results: Sequence[Material], max_characters: int) -> list[Material]:
    for count, result in enumerate(reversed(results)):
        max_characters -= len(result.text)
        if max_characters < 0 and count:
            note = f"The authors made {len(results) - count} earlier calls, which are left out."
            omitted = Material(note, name="what the authors' earlier calls gave", readable=False)
            return [omitted, *results[-count:]]
    return list(results)


def _pointing(arguments: Json, pointers: Mapping[str, str]) -> Json:
    """Return the arguments, with a pointer in place of each that is a part of the draft."""
    if not isinstance(arguments, dict):
        return arguments
    return {
        name: pointers.get(value.strip(), value)
        if isinstance(value, str) and len(value) >= _MIN_REPEAT
        else value
        for name, value in arguments.items()
    }


def place_in_text(file: Artifact, text: str) -> str | None:
    """Return where a draft's text spells out exactly this file, if it does."""
    try:
        content = file.content.decode()
    except UnicodeDecodeError:
        return None
    if is_same_code(content, text):
        return "the draft's text"
    blocks = find_code_blocks(text)
    for block in blocks:
        if is_same_code(content, block.code):
            return f"the draft's code block {block.number} of {len(blocks)}"
    return None
