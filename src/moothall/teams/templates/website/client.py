"""The website's questioner, which asks for one file at a time until the site lacks nothing."""

import posixpath
import re

from moothall import Conclude, Work

LINK = re.compile(r"""(?:href|src)=["']([^"'#?:]+\.\w+)["'#?]""")
WRITABLE = (".html", ".css", ".js", ".svg")


def client(work: Work) -> str | Conclude:
    site = {f.name: f.content.decode(errors="replace") for f in work.artifacts}
    if "index.html" not in site:
        return f"{work.goal}\nWrite the file index.html."
    # Each file that the site needs, with the page that links to it.
    wanted = dict.fromkeys(re.findall(r"[\w/-]+\.html\b", work.goal), "index.html")
    for page, html in site.items():
        for link in LINK.findall(html):
            path = posixpath.join("/", posixpath.dirname(page), link)
            wanted.setdefault(posixpath.normpath(path).lstrip("/"), page)
    for name, page in wanted.items():
        if name not in site and name.endswith(WRITABLE):
            return f"Now write the file {name}."
        if name not in site:
            return f"There is no {name}. Write the file {page} again, without it."
    return f"{work.feedback}\nWrite the files that mend this." if work.feedback else Conclude()
