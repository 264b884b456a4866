"""Turn any file into text: the one path for attachments, knowledge, `fetch` and redaction.

Only agents' processes parse documents, never the hub. Each format's reader is imported when it is
first needed, since the parsers are slow to load.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from moothall.errors import SetupError, describe_error
from moothall.formats import markdown
from moothall.formats.archives import MAX_UNPACKED_MB, is_too_large_unpacked, list_entries
from moothall.formats.decoding import decode_inputs, decode_strictly
from moothall.formats.kinds import (
    COMMON_FORMATS,
    DocumentKind,
    detect_binary_kind,
    detect_kind,
    is_rtf,
)
from moothall.formats.text import replace_surrogates
from moothall.protocol.limits import MB
from moothall.protocol.log.facts import Given
from moothall.protocol.work.content import Artifact
from moothall.threads import run_in_thread

MAX_PAGE_MB = 20

_PICTURE_ENTRY = re.compile(
    r"/media/|(word|xl)/charts/|^(Pictures|ObjectReplacements)/|^(?!Thumb|docProps).*\.(png|jpe?g)$"
)
_OWN_LABELS = re.compile(r"^#+ Slide \d+( \(hidden\))?$|\[Picture: .*\]", re.MULTILINE)
"""What the readers add. A document with nothing else holds no text."""

_Reader = Callable[[str, bytes], str]


def file_text(name: str, content: bytes) -> str:
    """Return a document as Markdown, or a text file as it is.

    Raise SetupError with the file's name, the cause and the remedy if it cannot be read.
    """
    if kind := detect_kind(name, content):
        return _document_text(name, content, kind)
    text = decode_strictly(name, content)
    if text is None or is_rtf(content):
        raise SetupError(
            f"{name} is not in a format that can be read. Save it as {COMMON_FORMATS}."
        )
    return text


def artifact_text(file: Artifact) -> str:
    """Return the file's text, as `file_text` does. The latest documents are parsed only once."""
    if detect_kind(file.name, file.content):
        return _read_cached(file_text, file)
    return file_text(file.name, file.content)


def input_texts(inputs: Iterable[Given]) -> dict[str, str]:
    """Return the inputs that are text, by name, including documents that were given as text."""
    inputs = list(inputs)
    texts = decode_inputs(inputs)
    for given in inputs:
        file = given.artifact
        if given.as_text and file and detect_kind(file.name, file.content):
            texts[given.name] = artifact_text(file)
    return texts


def page_text(address: str, html: str) -> str:
    """Return a fetched page as Markdown, with its links, for a model that can follow them."""
    from moothall.formats.documents.web.reader import read_page

    with _naming_in_errors(address):
        return read_page(html, address)


def require_readable(file: Artifact) -> None:
    """Raise SetupError if no model could read the document. One that can see may read a scan."""
    kind = detect_binary_kind(file.content)
    if kind == "pdf" and file.is_media:
        _read_cached(_open_pdf, file)
    elif kind:
        artifact_text(file)


async def preload_documents(files: Iterable[Artifact]) -> None:
    """Parse documents in a thread, so that `artifact_text` and `require_readable` are quick.

    A PDF is only opened, since a model that takes PDFs does not need its text.
    """
    for file in files:
        if kind := detect_kind(file.name, file.content):
            with suppress(SetupError):  # it is raised again where the file is used
                await run_in_thread(require_readable if kind == "pdf" else artifact_text, file)


def _read_cached(read: _Reader, file: Artifact) -> str:
    text, problem = _read_once(read, file.name, file.content)
    if problem:
        raise SetupError(problem)
    return text


@lru_cache(64)
def _read_once(read: _Reader, name: str, content: bytes) -> tuple[str, str]:
    """Return the text or else the problem, since `lru_cache` does not keep an exception."""
    try:
        return read(name, content), ""
    except SetupError as error:
        return "", str(error)


def _open_pdf(name: str, content: bytes) -> str:
    from moothall.formats.documents.pdf.reader import open_document

    with _naming_in_errors(name), open_document(content):
        return ""


@contextmanager
def _naming_in_errors(name: str) -> Iterator[None]:
    """Put the file's name before a reader's message, which is worded to follow it."""
    try:
        yield
    except SetupError as error:
        raise SetupError(f"{name} {error}") from None
    except Exception as error:  # the parsers raise whatever they trip over
        raise SetupError(
            f"{name} cannot be read ({describe_error(error):.100}). Open it and save it again."
        ) from None


def _document_text(name: str, content: bytes, kind: DocumentKind) -> str:
    if kind == "workbook":
        text = _read_workbook(name, content)  # its errors name the file already
    elif kind == "page":
        text = _read_saved_page(name, content)
    else:
        with _naming_in_errors(name):
            text = _read_document(content, kind)
    text = replace_surrogates(text.replace("\0", "")).strip()
    if not _OWN_LABELS.sub("", text).strip():
        raise SetupError(f"{name} holds no text. If it is a scan, run OCR on it first.")
    names = (entry.filename for entry in list_entries(content) if entry.file_size)
    if any(map(_PICTURE_ENTRY.search, names)) or (kind == "workbook" and markdown.PICTURE in text):
        return markdown.paragraphs([text, markdown.PICTURES_LEFT_OUT])
    return text


def _read_workbook(name: str, content: bytes) -> str:
    from moothall.formats.tables.reader import read_tables

    tables = read_tables(name, content, typed=False)
    return markdown.paragraphs(table.as_markdown() for table in tables)


def _read_document(content: bytes, kind: DocumentKind) -> str:
    if kind == "locked":
        raise SetupError("is locked with a password. Save it without one.")
    if is_too_large_unpacked(content):
        raise SetupError(f"unpacks to over {MAX_UNPACKED_MB} MB. Give a part of it.")
    match kind:
        case "pdf":
            from moothall.formats.documents.pdf.reader import read
        case "office":
            from moothall.formats.documents.office.reader import read
        case "notebook":
            from moothall.formats.documents.notebook import read
        case _:
            from moothall.formats.documents.web.epub import read
    return read(content)


def _read_saved_page(name: str, content: bytes) -> str:
    from moothall.formats.documents.web.reader import read_page

    if len(content) > MAX_PAGE_MB * MB:
        raise SetupError(f"{name} is over {MAX_PAGE_MB} MB. Give a part of it.")
    html = decode_strictly(name, content, is_page=True)
    if html is None:
        raise SetupError(f"{name} is not text. Save the page again, as HTML.")
    with _naming_in_errors(name):
        return read_page(html)
