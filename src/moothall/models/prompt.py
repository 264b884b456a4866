"""A prompt, and making it fit a model's window."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, NamedTuple

from moothall.errors import SetupError
from moothall.formats.markdown import PICTURES_LEFT_OUT, find_scanned_pages
from moothall.formats.text import shorten
from moothall.protocol.strings import Identifier, Schema
from moothall.protocol.values import JsonObject
from moothall.protocol.work.content import Artifact

_SHORTEST = 200

ReplyForm = Literal["text", "sentences", "python", "script", "sums", "files"]


@dataclass(frozen=True)
class Passage:
    text: str
    role: Literal["user", "assistant"] = "user"
    whole: bool = False
    """Never cut."""


@dataclass(frozen=True, kw_only=True)
class Material(Passage):
    """A file, an input or a tool's result. If the model does not see all of it, that is told."""

    name: str
    required: bool = False
    """No answer may come from a model that does not see all of it."""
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
    """Never rewritten: it is the model's own, and its provider may have signed it."""
    outcomes: tuple[str, ...]


@dataclass(frozen=True)
class Prompt:
    system: str
    passages: tuple[Passage, ...]
    attachments: tuple[Artifact, ...] = ()
    """Images and documents that the model reads itself."""
    illustrations: tuple[Artifact, ...] = ()
    """Images that members have made. A model that takes none goes without them."""
    schema: Schema | None = None
    form: ReplyForm = "text"
    """The local model is held to it: up to three sentences, one block of code, or named blocks."""
    cites: tuple[str, ...] = ()
    """If any, the local model's text is a few sentences that each cite one of these."""
    vary: bool = False
    """A different reply from last time is wanted."""
    tools: tuple[ToolOffer, ...] = ()
    rounds: tuple[ToolRound, ...] = ()
    """They follow the passages."""
    may_hand_over: bool = False
    """The reply may leave the answer to others, so the call is made even if required material
    does not fit."""

    def with_question(self, question: str, schema: JsonObject | None = None) -> "Prompt":
        passages = (*self.passages, Passage(question, whole=True))
        return replace(self, passages=passages, schema=schema, form="text")

    @property
    def files(self) -> tuple[Artifact, ...]:
        return (*self.attachments, *self.illustrations)

    @property
    def leading_materials(self) -> tuple[Passage, ...]:
        """The files and inputs that open it. They stay the same throughout a room."""
        return tuple(takewhile(lambda passage: isinstance(passage, Material), self.passages))

    @property
    def user_text(self) -> str:
        """What the model is given to read, without its role and its own earlier replies."""
        return "\n".join(passage.text for passage in self.passages if passage.role == "user")

    @property
    def request_text(self) -> str:
        """All that the model is told."""
        return f"{self.system}\n{self.user_text}"

    @property
    def schema_instruction(self) -> str:
        """The schema in words."""
        words = f"Reply with JSON only, following this schema: {json.dumps(self.schema)}"
        return words if self.schema else ""

    @property
    def size(self) -> int:
        """In bytes of UTF-8, which track tokens across scripts better than characters do."""
        offered = (f"{tool.description}{tool.schema}" for tool in self.tools)
        used = (text for round_ in self.rounds for text in (round_.reply, *round_.outcomes))
        texts = (self.system, *(passage.text for passage in self.passages), *offered, *used)
        return sum(len(text.encode()) for text in texts)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.size)


def estimate_tokens(size: int) -> int:
    return size // 4 + 1


def fit_to_window(prompt: Prompt, tokens: int, model: str) -> Prompt:
    """Cut the middle out of the longest passages until the prompt fits."""
    room = tokens * 3  # bytes; code takes more tokens than prose
    fitted, limit = prompt, min(room, prompt.size)
    while fitted.size > room:
        if limit < _SHORTEST and len(prompt.rounds) > 1:
            return fit_to_window(replace(prompt, rounds=prompt.rounds[1:]), tokens, model)
        if limit < _SHORTEST:
            raise SetupError(
                f"The request does not fit the window of {model}, which has room for about "
                f"{tokens} tokens. Shorten it, or raise the model's `context`."
            )
        passages = (
            p if p.whole else replace(p, text=shorten(p.text, limit)) for p in prompt.passages
        )
        rounds = (
            ToolRound(reply, tuple(shorten(text, limit) for text in outcomes))
            for reply, outcomes in prompt.rounds
        )
        fitted = replace(prompt, passages=tuple(passages), rounds=tuple(rounds))
        limit = limit * 4 // 5
    return fitted


@dataclass(frozen=True)
class FittedPrompt:
    """A prompt as one model is sent it."""

    prompt: Prompt
    unseen: tuple[str, ...]
    shortfall: str | None
    """If required material is among the unseen: the cause, then the remedy."""


def list_unseen(prompt: Prompt, fitted: Prompt) -> Iterator[str]:
    """What the fitted prompt does not show."""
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
        yield "a part of what the tools gave"


def find_shortfall(prompt: Prompt, fitted: Prompt, model: str) -> str | None:
    """What to tell the user, if the fitted prompt does not show all the required material."""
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
