"""PDFs and pictures, for a model that may not take them."""

from collections.abc import Collection, Iterable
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
    prompt: Prompt
    shortfall: str | None
    """If a required file cannot be shown: the cause, then the remedy."""


def medium_of(file: Artifact) -> Medium:
    return "pdfs" if file.media_type == _PDF else "pictures"


def media_in(prompt: Prompt) -> frozenset[Medium]:
    return frozenset(map(medium_of, prompt.files))


def is_unsupported(spec: ModelSpec, backend: Backend, file: Artifact) -> bool:
    """Whether the file need not even be tried."""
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
    """With text in place of such PDFs, and a remark in place of what has none."""
    passages = list(prompt.passages)
    places = {n for n, passage in enumerate(passages) if isinstance(passage, Material)}
    shortfall = None
    for file in prompt.files:
        # An asker's file and a draft's may have one name, so each takes the first free mention.
        place = min((n for n in places if _mentions(passages[n], file)), default=None)
        places.discard(-1 if place is None else place)
        if medium_of(file) not in without:
            continue
        if place is None:
            place = len(passages)
            passages.append(Material("", name=file.name))
        mention = passages[place]
        assert isinstance(mention, Material)
        try:
            passages[place] = replace(mention, text=_quoted(file, model))
        except SetupError as error:
            remark = f"The file {file.name} cannot be shown to you."
            passages[place] = replace(mention, text=remark, readable=False)
            shortfall = shortfall or (str(error) if mention.required else None)
    attached = tuple(_kept(prompt.files, without))
    prompt = replace(prompt, passages=tuple(passages), attachments=attached, illustrations=())
    return Substitution(prompt, shortfall)


def _kept(files: Iterable[Artifact], without: Collection[Medium]) -> Iterable[Artifact]:
    return (file for file in files if medium_of(file) not in without)


def _mentions(passage: Passage, file: Artifact) -> bool:
    return isinstance(passage, Material) and passage.name == file.name


def _quoted(file: Artifact, model: str) -> str:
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
