"""The web tools, against a local server whose replies are shaped like each service's."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from pydantic_ai._ssrf import is_private_ip
from support.documents import UNCLEAR, pdf
from support.teams import using

from moothall import tools
from moothall.testing import Use


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, query = urlsplit(self.path)[2:4]
        self.server.asked.append((path, dict(parse_qsl(query)), self.headers))
        status, headers, body = self.server.pages[path]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.pages = {}
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_wikipedia_gives_articles_in_order_with_their_addresses(web):
    pages = [
        {"pageid": 2, "title": "Moon", "index": 2, "fullurl": "u2", "extract": "It orbits."},
        {"pageid": 1, "title": "Tide", "index": 1, "fullurl": "u1", "extract": "It turns."},
        {"title": "Nothing", "missing": True, "fullurl": "u3"},
    ]
    web.pages["/api.php"] = 200, {}, {"batchcomplete": True, "query": {"pages": pages}}
    uses = Use("search_wikipedia", query="a&b=c"), Use("read_wikipedia", title="Tide")
    seen, _ = using(tools.Wikipedia(url=f"{web.url}/api.php"), *uses)
    assert seen[0].full_text == "[u1]\nTide\nIt turns.\n\n[u2]\nMoon\nIt orbits."
    assert web.asked[0][1]["gsrsearch"] == "a&b=c"
    assert web.asked[1][1]["titles"] == "Tide"


HIT = {"title": "Tide", "url": "u"}
SEARCH = Use("web_search", query="tides")


def test_web_search_asks_searxng_for_json(web):
    web.pages["/search"] = 200, {}, {"query": "tides", "results": [{**HIT, "content": "Turns"}]}
    [seen], _ = using(tools.WebSearch(web.url), SEARCH)
    assert seen.full_text == "[u]\nTide\nTurns"
    assert web.asked[0][1]["format"] == "json"


def test_a_searxng_that_refuses_json_is_explained(web):
    web.pages["/search"] = 403, {}, b""
    [seen], _ = using(tools.WebSearch(web.url), SEARCH)
    assert "search.formats" in seen.text


def test_web_search_sends_brave_its_key(web, monkeypatch):
    monkeypatch.setenv("SEARCH_KEY", "key")
    reply = {"web": {"results": [{**HIT, "description": "Turns"}]}}
    web.pages["/res/v1/web/search"] = 200, {}, reply
    [seen], _ = using(tools.WebSearch(web.url, api_key_env="SEARCH_KEY"), SEARCH)
    assert seen.full_text == "[u]\nTide\nTurns"
    assert web.asked[0][2]["X-Subscription-Token"] == "key"


def test_braves_snippets_come_as_the_text_that_the_page_shows(web, monkeypatch):
    monkeypatch.setenv("SEARCH_KEY", "key")
    snippet = "It&#x27;s a <strong>List</strong>&lt;strong&gt; at ?a=1&copy=2, &amp;lt; too"
    hit = {"title": "Q&amp;A", "url": "u", "description": snippet}
    web.pages["/res/v1/web/search"] = 200, {}, {"web": {"results": [hit]}}
    brave = tools.WebSearch(web.url, api_key_env="SEARCH_KEY")
    [seen], _ = using(brave, Use("web_search", query="list"))
    assert seen.sources[0].text == "Q&A\nIt's a List<strong> at ?a=1&copy=2, &lt; too"
    assert web.asked[0][1]["text_decorations"] == "false"


DOWN = {"unresponsive_engines": [["brave", "Suspended: too many requests"], ["bing", "timeout"]]}
BOX = {"infobox": "Tide", "id": "u", "content": "Turns"}


@pytest.mark.parametrize(
    ("reply", "failed", "says"),
    [
        ({"results": [], **DOWN}, True, "outage: SearXNG's engines failed (brave: Suspended"),
        ({"results": [], "unresponsive_engines": []}, False, "Nothing was found"),
        ({"results": [{"url": "u", "content": "a <b> c"}], **DOWN}, False, "a <b> c"),
        ({"results": [], "infoboxes": [BOX], **DOWN}, False, "Tide\nTurns"),
        (b"<h1>Sign in</h1>", True, "did not answer with search results"),
    ],
)
def test_an_outage_of_searxng_is_told_from_finding_nothing(web, reply, failed, says):
    web.pages["/search"] = 200, {}, reply
    [seen], _ = using(tools.WebSearch(web.url), Use("web_search", query="tides"))
    assert seen.failed == failed
    assert says in seen.full_text


def test_fetch_reads_pages_and_pdfs_where_it_is_allowed_to(web):
    html = b"<title>Tides</title><script>x()</script><h1>High</h1>"
    web.pages["/page"] = 200, {"content-type": "text/html"}, html
    web.pages["/paper"] = 200, {"content-type": "application/pdf"}, pdf("Low")
    uses = [Use("fetch", url=f"{web.url}/{path}") for path in ("page", "paper")]
    (page, paper), _ = using(tools.Fetch(allow_private=True), uses)
    assert "High" in page.full_text
    assert "x()" not in page.full_text
    assert paper.sources[0].text == "Low"


def test_fetch_leaves_out_menus_and_keeps_links_and_a_declared_charset(web):
    html = "<nav>Home</nav><p>Срок 10<sup>6</sup> <a href='/more'>more</a>".encode("cp1251")
    web.pages["/page"] = 200, {"content-type": "text/html; charset=windows-1251"}, html
    [page], _ = using(tools.Fetch(allow_private=True), Use("fetch", url=f"{web.url}/page"))
    assert page.sources[0].text == f"Срок 10⁶ [more]({web.url}/more)"


def test_fetch_says_when_an_encoding_is_unclear(web):
    web.pages["/a"] = 200, {"content-type": "text/csv"}, UNCLEAR
    [use], _ = using(tools.Fetch(allow_private=True), Use("fetch", url=f"{web.url}/a"))
    assert use.failed
    assert "is unclear: line 2" in use.text


def test_fetch_refuses_loopback_by_address_and_by_name(web):
    by_name = f"http://localhost:{web.server_port}/inner"
    seen, _ = using("fetch", [Use("fetch", url=url) for url in (web.url, by_name)])
    assert [one.failed for one in seen] == [True, True]
    assert web.asked == []


def test_fetch_follows_no_redirect_to_a_host_that_is_not_listed(web):
    web.pages["/outer"] = 302, {"location": f"http://localhost:{web.server_port}/inner"}, b""
    [seen], _ = using(
        tools.Fetch("127.0.0.1", allow_private=True), Use("fetch", url=f"{web.url}/outer")
    )
    assert seen.failed
    assert [path for path, *_ in web.asked] == ["/outer"]


def test_the_guard_that_fetch_relies_on_knows_private_addresses():
    private = ["127.0.0.2", "10.1.2.3", "172.16.0.1", "192.168.1.1", "0.0.0.0", "::1", "fd00::1"]
    assert all(map(is_private_ip, [*private, "::ffff:10.0.0.1", "169.254.1.1", "100.64.0.1"]))
    assert not any(map(is_private_ip, ["8.8.8.8", "2606:4700::1111"]))
