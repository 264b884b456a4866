"""Read a web page's content, without its markup, menus or hidden parts."""

import re

from bs4 import BeautifulSoup, Tag

from moothall.errors import SetupError
from moothall.formats.documents.web.converter import to_markdown
from moothall.formats.documents.web.styles import apply_styles
from moothall.formats.text import collapse_spaces

_SKIPPED_TAGS = {"head", "title", "script", "style", "template", "datalist", "rp", "nav"}
_MENU_ROLES = {"navigation", "search", "menu", "menubar"}


def read_page(html: str, address: str | None = None) -> str:
    """Return the page as Markdown under its title. Links are kept only if it has an address."""
    page = parse_html(html)
    title = collapse_spaces(page.title.get_text()) if page.title else ""
    text = read_content(page, address)
    if title and text and f"# {title}" not in text.split("\n"):
        return f"# {title}\n\n{text}"
    return text


def parse_html(html: str) -> BeautifulSoup:
    # XHTML's <title/> would be taken to hold the whole page.
    cleaned = re.sub(r"<(title|script|style)\b[^<>]*/>|\A\s*<\?xml[^>]*>", "", html)
    return BeautifulSoup(f"<!doctype html>{cleaned}", "lxml")


def read_content(page: BeautifulSoup, address: str | None = None) -> str:
    """Return the page's body as Markdown. The page is altered on the way."""
    has_main = page.find("main") is not None
    apply_styles(page, lambda tag: _is_skipped(tag, has_main))
    try:
        return to_markdown(page, address)
    except RecursionError:
        raise SetupError("is nested too deeply. Save it as text.") from None


def _is_skipped(tag: Tag, has_main: bool) -> bool:
    if tag.name in _SKIPPED_TAGS or tag.get("role") in _MENU_ROLES:
        return True
    link = tag.a if tag.name == "li" else None
    if link and link.get("hreflang") and link.get("lang"):
        return link.get_text(strip=True) == tag.get_text(strip=True)  # in a menu of languages
    if tag.name == "header" and has_main and not tag.find_parent(["main", "article"]):
        return tag.find("h1") is None  # the site's banner
    if tag.name == "math" or tag.find("math", recursive=False):  # hidden for a picture of it
        return False
    is_hidden = tag.get("hidden") not in (None, "until-found")
    return is_hidden and tag.name not in ("html", "body")
