"""Read an EPUB book: its title, its authors, and its chapters in order."""

import io
import posixpath
from urllib.parse import unquote
from zipfile import ZipFile

from bs4 import BeautifulSoup

from moothall.errors import SetupError
from moothall.formats import markdown
from moothall.formats.decoding import decode
from moothall.formats.documents.web.reader import parse_html, read_content


def read(content: bytes) -> str:
    with ZipFile(io.BytesIO(content)) as book:
        container = BeautifulSoup(book.read("META-INF/container.xml"), "xml")
        package_path = str(container("rootfile")[0]["full-path"])
        package = BeautifulSoup(book.read(package_path), "xml")
        files = {item["id"]: unquote(str(item["href"])) for item in package("item")}
        parts = [f"# {title.get_text()}" for title in package("title", limit=1)]
        parts += [author.get_text() for author in package("creator")]
        for chapter in dict.fromkeys(item["idref"] for item in package("itemref")):
            path = posixpath.join(posixpath.dirname(package_path), files[chapter])
            html = decode(book.read(posixpath.normpath(path)), is_page=True)
            if html is None or "<" not in html:
                raise SetupError("is locked against copying. Give a copy without DRM.")
            parts.append(read_content(parse_html(html)))
    return markdown.paragraphs(parts)
