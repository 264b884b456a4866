"""The one way from a file to its text. Only agents' processes parse documents, never the hub."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

from moothall.errors import SetupError, describe_error
from moothall.formats import markdown
from moothall.formats.kinds import COMMON_FORMATS, DocumentKind, detect_binary_kind, detect_kind
from moothall.formats.markdown import PICTURES_LEFT_OUT as PICTURES_LEFT_OUT
from moothall.formats.text import decode, decode_inputs
from moothall.protocol.limits import MB
from moothall.protocol.log.facts import Given
from moothall.protocol.work.content import Artifact
from moothall.threads import run_in_thread

MAX_UNPACKED_MB = 100
MAX_PAGE_MB = 20

_PICTURES = re.compile(
    r"/media/|(word|xl)/charts/|^(Pictures|ObjectReplacements)/|^(?!Thumb|docProps).*\.(png|jpe?g)$"
)


def input_texts(inputs: Iterable[Given]) -> dict[str, str]:
    """The inputs that are text, by name. That includes documents that were given as text."""
    inputs = list(inputs)
    documents = {
        given.name: artifact_text(file)
        for given in inputs
        if given.as_text and (file := given.artifact) and detect_kind(file.name, file.content)
    }
    return decode_inputs(inputs) | documents


async def preload_documents(files: Iterable[Artifact]) -> None:
    """Parse documents in a thread, so that `artifact_text` and `require_readable` are quick.

    A PDF is only opened, since a model that takes PDFs does not need its text.
    """
    for file in files:
        if kind := detect_kind(file.name, file.content):
            with suppress(SetupError):  # it is raised again where the file is used
                await run_in_thread(require_readable if kind == "pdf" else artifact_text, file)


def artifact_text(file: Artifact) -> str:
    """Return `file_text` of the file. The outcomes for the latest documents are cached."""
    if not detect_kind(file.name, file.content):
        return file_text(file.name, file.content)
    return _cached(file_text, file.name, file.content)


def _cached(read: Callable[[str, bytes], str], name: str, content: bytes) -> str:
    text, problem = _outcome(read, name, content)
    if problem:
        raise SetupError(problem)
    return text


@lru_cache(64)
def _outcome(read: Callable[[str, bytes], str], name: str, content: bytes) -> tuple[str, str]:
    """Return the text or else the problem, since `lru_cache` does not keep an exception."""
    try:
        return read(name, content), ""
    except SetupError as error:
        return "", str(error)


def file_text(name: str, content: bytes) -> str:
    """A document as Markdown, or a text file as it is.

    Raises a SetupError with the file's name, the cause and the remedy.
    """
    if kind := detect_kind(name, content):
        return _document_text(name, content, kind)
    if (text := decode(content)) is None or text.startswith("{\\rtf"):
        raise SetupError(
            f"{name} is not in a format that can be read. Save it as {COMMON_FORMATS}."
        )
    return text


def page_text(address: str, html: str) -> str:
    """With its links, for a model that can follow them."""
    from moothall.formats.documents.web.reader import read_page

    with _blaming(address):
        return read_page(html, address)


def require_readable(file: Artifact) -> None:
    """Refuse a document that no model could read. One that can see may read a scanned PDF."""
    if (kind := detect_binary_kind(file.content)) == "pdf" and file.is_media:
        _cached(_open_pdf, file.name, file.content)
    elif kind:
        artifact_text(file)


def _open_pdf(name: str, content: bytes) -> str:
    from moothall.formats.documents.pdf import reader as pdf

    with _blaming(name), pdf.open_document(content):
        return ""


def is_too_large_unpacked(content: bytes) -> bool:
    return sum(entry.file_size for entry in _entries(content)) > MAX_UNPACKED_MB * MB


def _entries(content: bytes) -> list[zipfile.ZipInfo]:
    if not content.startswith(b"PK"):
        return []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.infolist()


@contextmanager
def _blaming(name: str) -> Iterator[None]:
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
        text = _sheets(name, content)  # whose errors name the file
    else:
        with _blaming(name):
            text = _read(content, kind)
    text = text.replace("\0", "").encode(errors="replace").decode().strip()
    if not re.sub(r"(?m)^#+ Slide \d+( \(hidden\))?$|\[Picture: .*\]", "", text).strip():
        raise SetupError(f"{name} holds no text. If it is a scan, run OCR on it first.")
    has_pictures = any(_PICTURES.search(e.filename) for e in _entries(content) if e.file_size)
    return markdown.paragraphs([text, PICTURES_LEFT_OUT * has_pictures])


def _read(content: bytes, kind: DocumentKind) -> str:
    """Each reader is imported only when it is needed."""
    if kind == "locked":
        raise SetupError("is locked with a password. Save it without one.")
    if is_too_large_unpacked(content):
        raise SetupError(f"unpacks to over {MAX_UNPACKED_MB} MB. Give a part of it.")
    if kind == "pdf":
        from moothall.formats.documents.pdf import reader as pdf

        return pdf.read(content)
    if kind == "office":
        from moothall.formats.documents.office import reader as office

        return office.read(content)
    if kind == "notebook":
        from moothall.formats.documents import notebook

        return notebook.read(content)

    from moothall.formats.documents.web import reader as web

    if kind == "book":
        return web.read_book(content)
    if len(content) > MAX_PAGE_MB * MB:
        raise SetupError(f"is over {MAX_PAGE_MB} MB. Give a part of it.")
    if (html := decode(content, is_page=True)) is None:
        raise SetupError("is not text. Save the page again, as HTML.")
    return web.read_page(html)


def _sheets(name: str, content: bytes) -> str:
    from moothall.formats.tables.reader import read_tables

    tables = read_tables(name, content, typed=False)
    return markdown.paragraphs(table.as_markdown() for table in tables)
