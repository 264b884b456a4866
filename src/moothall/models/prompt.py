"""Define a prompt, fit it to a model's window, and report what that leaves out.

The field names of `Prompt`, `Passage` and `Material` are part of the keys of recorded calls.
Renaming one would make every recording miss.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, NamedTuple

from moothall.errors import SetupError
from moothall.formats.markdown import PICTURES_LEFT_OUT, find_scanned_pages
from moothall.formats.text import shorten
from moothall.protocol.strings import Identifier, Schema
from moothall.protocol.values import JsonObject
from moothall.protocol.work.content import Artifact

_MIN_PASSAGE_LENGTH = 200

ReplyForm = Literal["text", "sentences", "note", "python", "script", "calls", "sums", "files"]


class PromptTooLong(SetupError):
    """A provider has refused a prompt for its length."""


@dataclass(frozen=True)
class Passage:
    """One part of a prompt's conversation."""

    text: str
    role: Literal["user", "assistant"] = "user"
    whole: bool = False
    """Whether it must never be shortened to fit the window."""


@dataclass(frozen=True, kw_only=True)
class Material(Passage):
    """A file, an input or a tool's result. Any part that the model misses is disclosed."""

    name: str
    required: bool = False
    """Whether no answer may come from a model that does not see all of it."""
    readable: bool = True
    """False if the text only says that the file exists."""


class ToolOffer(NamedTuple):
    """A tool that the model may call."""

    name: Identifier
    description: str
    schema: Schema


class ToolRound(NamedTuple):
    """A reply that called tools, with their outcomes. The two are never parted."""

    reply: Identifier
    """Never rewritten, since the provider may have signed it."""
    outcomes: tuple[str, ...]


@dataclass(frozen=True)
class Prompt:
    """All that a model is given for one call, whatever its provider."""

    system: str
    passages: tuple[Passage, ...]
    attachments: tuple[Artifact, ...] = ()
    """Images and documents that the model reads itself."""
    illustrations: tuple[Artifact, ...] = ()
    """Images that members have made. A model that takes none goes without them."""
    schema: Schema | None = None
    form: ReplyForm = "text"
    """The shape that a grammar holds the local model's reply to."""
    vary: bool = False
    """Whether a different reply from last time is wanted."""
    tools: tuple[ToolOffer, ...] = ()
    rounds: tuple[ToolRound | Passage, ...] = ()
    """What has followed the passages: tool calls, rejected drafts and what was said of them."""
    may_hand_over: bool = False
    """Whether the reply may leave the answer to others, and so needs no required material."""

    def with_question(self, question: str, schema: JsonObject | None = None) -> "Prompt":
        """Return a copy that ends with the question, and wants a reply in that schema."""
        passages = (*self.passages, Passage(question, whole=True))
        return replace(self, passages=passages, schema=schema, form="text")

    @property
    def files(self) -> tuple[Artifact, ...]:
        return (*self.attachments, *self.illustrations)

    @property
    def leading_materials(self) -> tuple[Passage, ...]:
        """The files and inputs that open the prompt. They stay the same throughout a room."""
        return tuple(takewhile(lambda passage: isinstance(passage, Material), self.passages))

    @property
    def all_passages(self) -> tuple[Passage, ...]:
        """The passages, and then those among the rounds."""
        return (*self.passages, *(each for each in self.rounds if isinstance(each, Passage)))

    @property
    def user_text(self) -> str:
        """What the model is given to read, without its role and its own earlier replies."""
        return "\n".join(passage.text for passage in self.all_passages if passage.role == "user")

    @property
    def request_text(self) -> str:
        """The system prompt and the user's text together."""
        return f"{self.system}\n{self.user_text}"

    @property
    def schema_instruction(self) -> str:
        """The sentence that asks for a reply in the schema, if there is one."""
        if not self.schema:
            return ""
        return f"Reply with JSON only, following this schema: {json.dumps(self.schema)}"

    @property
    def explains_schema(self) -> bool:
        """Whether the prompt's own words already say all that the schema would tell a model."""
        text = self.request_text
        return all(words in text for words in _telling_words(self.schema))

    @property
    def size(self) -> int:
        """The length in bytes of UTF-8, which track tokens better than characters do."""
        offered = (f"{tool.description}{tool.schema}" for tool in self.tools)
        fixed = sum(len(text.encode()) for text in (self.system, *offered))
        return fixed + size_of((*self.passages, *self.rounds))

    @property
    def tokens(self) -> int:
        """An estimate of the length in tokens."""
        return estimate_tokens(self.size)


def _telling_words(schema: object) -> Iterator[str]:
    """Yield a schema's keys as a prompt would quote them, its choices and its descriptions."""
    if isinstance(schema, list):
        for inner in schema:
            yield from _telling_words(inner)
    elif isinstance(schema, dict):
        for keyword, value in schema.items():
            if keyword == "properties":
                yield from (f"`{key}`" for key in value)
                yield from _telling_words(list(value.values()))
            elif keyword == "enum":
                yield from map(str, value)
            elif keyword in ("description", "pattern", "format"):
                yield str(value)
            else:
                yield from _telling_words(value)


def size_of(parts: Iterable[Passage | ToolRound]) -> int:
    """Return the length of these parts of a prompt, in bytes of UTF-8."""
    texts: list[str] = []
    for part in parts:
        texts += [part.text] if isinstance(part, Passage) else [part.reply, *part.outcomes]
    return sum(len(text.encode()) for text in texts)


def max_size_for(tokens: int) -> int:
    """Return how many bytes surely fit in so many tokens. Code takes more of them than prose."""
    return tokens * 3


def estimate_tokens(size: int) -> int:
    """Return about how many tokens a text of `size` bytes has."""
    return size // 4 + 1


def fit_to_window(prompt: Prompt, tokens: int, model: str) -> Prompt:
    """Cut the middle out of the longest passages until the prompt fits in so many tokens.

    If that is not enough, drop the oldest tool rounds. Raise SetupError if it still does not fit.
    """
    max_size = max_size_for(tokens)
    fitted = prompt
    limit = min(max_size, prompt.size)
    while fitted.size > max_size:
        if limit < _MIN_PASSAGE_LENGTH and len(prompt.rounds) > 1:
            return fit_to_window(replace(prompt, rounds=prompt.rounds[1:]), tokens, model)
        if limit < _MIN_PASSAGE_LENGTH:
            raise SetupError(
                f"The request does not fit the window of {model}, which has room for about "
                f"{tokens} tokens. Shorten it, or raise the model's `context`."
            )
        passages = (_shorten_passage(passage, limit) for passage in prompt.passages)
        rounds = (_shorten_round(each, limit) for each in prompt.rounds)
        fitted = replace(prompt, passages=tuple(passages), rounds=tuple(rounds))
        limit = limit * 4 // 5
    return fitted


def _shorten_passage(passage: Passage, limit: int) -> Passage:
    return passage if passage.whole else replace(passage, text=shorten(passage.text, limit))


def _shorten_round(part: ToolRound | Passage, limit: int) -> ToolRound | Passage:
    if isinstance(part, Passage):
        return _shorten_passage(part, limit)
    return ToolRound(part.reply, tuple(shorten(text, limit) for text in part.outcomes))


@dataclass(frozen=True)
class FittedPrompt:
    """A prompt as one model is sent it."""

    prompt: Prompt
    unseen: tuple[str, ...]
    """What the model misses, in words for the receipt."""
    shortfall: str | None
    """The cause and the remedy, if the model misses required material."""


def list_unseen(prompt: Prompt, fitted: Prompt) -> Iterator[str]:
    """Yield a description of each thing that the fitted prompt does not show."""
    for given, shown in zip(prompt.passages, fitted.passages, strict=True):
        if not isinstance(given, Material):
            if shown.text != given.text:
                yield "a part of the conversation"
        elif not given.readable:
            yield given.name
        elif shown.text != given.text:
            yield f"a part of {given.name}"
        elif given.text.endswith(PICTURES_LEFT_OUT):
            yield f"the pictures in {given.name}"
    if fitted.rounds != prompt.rounds:
        yield "a part of what the tools gave" if prompt.tools else "a part of the conversation"


def find_shortfall(prompt: Prompt, fitted: Prompt, model: str) -> str | None:
    """Return a message for the user, if the fitted prompt lacks any required material."""
    for given, shown in zip(prompt.passages, fitted.passages, strict=True):
        if not (isinstance(given, Material) and given.required):
            continue
        if not given.readable:
            return (
                f"{given.name} cannot be shown to a model. Give it as text, PDF, docx or a "
                "picture, or give the agent a tool that reads it, such as `python` or `sql`."
            )
        if shown.text != given.text:
            return (
                f"{given.name} is too long for the window of {model}, which would see only "
                "part of it. Give the agent a tool to query it (`sql`, `python` or "
                "`knowledge`), use a model with a larger `context`, or give a shorter file."
            )
        if pages := find_scanned_pages(given.text):
            return (
                f"{given.name} has scanned pages ({', '.join(pages):.100}), which {model} would "
                "not see. Run OCR on it, take those pages out, or attach it without `redact` for "
                "a model that `takes` PDFs."
            )
    return None
