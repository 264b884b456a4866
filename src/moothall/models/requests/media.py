"""Put text in place of the PDFs and pictures that a model cannot take."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pydantic_ai.models import Model as Backend

from moothall.errors import SetupError
from moothall.formats.documents.extract import artifact_text
from moothall.models.prompt import Material, Passage, Prompt
from moothall.models.providers import is_own_chat_server, profile_of
from moothall.models.spec import Medium, ModelSpec
from moothall.protocol.work.content import Artifact

_PDF = "application/pdf"


class Substitution(NamedTuple):
    """A prompt after text has replaced some of its files."""

    prompt: Prompt
    shortfall: str | None
    """The cause and the remedy, if a required file cannot be shown."""


def medium_of(file: Artifact) -> Medium:
    return "pdfs" if file.media_type == _PDF else "pictures"


def media_in(prompt: Prompt) -> frozenset[Medium]:
    """Return the kinds of file that are attached to the prompt."""
    return frozenset(map(medium_of, prompt.files))


def is_unsupported(spec: ModelSpec, backend: Backend, file: Artifact) -> bool:
    """Return whether the model is known not to take the file, so that it need not be tried."""
    if spec.takes is not None:
        return medium_of(file) not in spec.takes
    if spec.is_local:
        return True
    profile = profile_of(backend)
    if medium_of(file) == "pictures":
        types = profile.get("supported_image_media_types") or {file.media_type}
        return not (profile.get("supports_image_input", True) and file.media_type in types)
    documents = profile.get("supported_document_media_types", {_PDF})
    if not (profile.get("supports_document_input", True) and _PDF in documents):
        return True
    # Few such servers take a PDF, and one that drops it without a word would never be found out.
    return is_own_chat_server(spec) and _has_text(file)


def substitute_text(prompt: Prompt, without: Collection[Medium], model: str) -> Substitution:
    """Replace files of the kinds in `without` by their text, or by a remark if they have none."""
    passages = list(prompt.passages)
    unclaimed = {n for n, passage in enumerate(passages) if isinstance(passage, Material)}
    shortfall = None
    for file in prompt.files:
        # An asker's file and a draft's may have one name, so each takes the first free mention.
        place = min((n for n in unclaimed if _mentions(passages[n], file)), default=None)
        if place is not None:
            unclaimed.remove(place)
        if medium_of(file) not in without:
            continue
        if place is None:
            place = len(passages)
            passages.append(Material("", name=file.name))
        mention = passages[place]
        assert isinstance(mention, Material)
        try:
            passages[place] = replace(mention, text=_text_in_place_of(file, model))
        except SetupError as error:
            remark = f"The file {file.name} cannot be shown to you."
            passages[place] = replace(mention, text=remark, readable=False)
            if mention.required and not shortfall:
                shortfall = str(error)
    attached = tuple(file for file in prompt.files if medium_of(file) not in without)
    prompt = replace(prompt, passages=tuple(passages), attachments=attached, illustrations=())
    return Substitution(prompt, shortfall)


def _mentions(passage: Passage, file: Artifact) -> bool:
    return isinstance(passage, Material) and passage.name == file.name


def _text_in_place_of(file: Artifact, model: str) -> str:
    if medium_of(file) == "pictures":
        raise SetupError(
            f"{model} cannot be shown {file.name}. Use a model that takes pictures, or give what "
            "the picture says as text."
        )
    from moothall.formats.documents.pdf import reader

    with suppress(Exception):  # `artifact_text` says what is wrong with it
        if reader.is_blank(file.content):  # unlike a scan, it hides nothing from the model
            return f"The file {file.name} is blank."
    return f"The file {file.name}:\n{artifact_text(file)}"


def _has_text(file: Artifact) -> bool:
    try:
        return bool(artifact_text(file))
    except SetupError:
        return False
