"""Serve the working folder, fetch every page from index.html on, and report what is wrong.

With --unfinished, the site may still lack pages and links.
"""

import io
import sys
import threading
from collections.abc import Callable, Iterator
from html.parser import HTMLParser
from http.client import HTTPConnection
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote, unquote, urljoin, urlsplit

Fetch = Callable[[str], tuple[int, bytes]]


class QuietHandler(SimpleHTTPRequestHandler):
    """Serves the working folder, and logs nothing."""

    def log_message(self, *_: object) -> None:
        pass


class Page(HTMLParser):
    """The title, text and links of an HTML page."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.links: list[str] = []
        self.title = self.text = self._tag = ""
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._tag = tag
        self.links += [value for name, value in attrs if name in ("href", "src") and value]

    def handle_endtag(self, tag: str) -> None:
        self._tag = ""

    def handle_data(self, data: str) -> None:
        if self._tag == "title":
            self.title += data.strip()
        elif self._tag not in ("script", "style"):
            self.text += data.strip()


def start() -> Fetch:
    """Start the server, and return a function that fetches a path from it."""
    try:
        server = HTTPServer(("127.0.0.1", 0), QuietHandler)
    except OSError:  # the sandbox allows no sockets
        return _fetch_without_a_socket
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def fetch(path: str) -> tuple[int, bytes]:
        connection = HTTPConnection("127.0.0.1", server.server_port, timeout=5)
        connection.request("GET", quote(path))
        response = connection.getresponse()
        return response.status, response.read()

    return fetch


def _fetch_without_a_socket(path: str) -> tuple[int, bytes]:
    """Hand the request straight to the same handler."""
    request = io.BytesIO(f"GET {quote(path)} HTTP/1.0\r\n\r\n".encode())
    sent = io.BytesIO()
    QuietHandler(SimpleNamespace(makefile=lambda *_: request, sendall=sent.write), ("", 0), None)
    head, _, body = sent.getvalue().partition(b"\r\n\r\n")
    return int(head.split()[1]), body


def faults(fetch: Fetch, finished: bool) -> Iterator[str]:
    """Crawl the site, and yield what is wrong with it."""
    pages = sorted(f"/{path.as_posix()}" for path in Path().rglob("*.html"))
    paths = ["/index.html"] if finished else list(dict.fromkeys(["/index.html", *pages]))
    for path in paths:
        status, body = fetch(path)
        print(f"GET {path} {status}")
        if status >= 400:
            yield f"The file {path[1:]} is missing. Add it, or remove the links to it."
        elif path.endswith(".html"):
            page = Page(body.decode(errors="replace"))
            if not (page.title and page.text):
                yield f"{path[1:]} needs a <title> and some text."
            targets = (urlsplit(urljoin(path, link)) for link in page.links if finished)
            local = {_file_at(to.path) for to in targets if not (to.scheme or to.netloc)}
            paths += sorted(local.difference(paths))
    if finished:
        yield from (f"Link to {page[1:]} from index.html." for page in pages if page not in paths)


def _file_at(path: str) -> str:
    is_folder = Path(f".{unquote(path)}").is_dir()
    return f"{unquote(path).rstrip('/')}/index.html" if is_folder else unquote(path)


if __name__ == "__main__":
    sys.exit("\n".join(faults(start(), "--unfinished" not in sys.argv)) or 0)
