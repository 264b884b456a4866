"""Serves the console, the hub's web interface, and writes shared pages that show rooms alike.

`static/` is built by `make console` from `console/`, at the top of the project.
"""

from pathlib import Path

STATIC_DIR = Path(__file__).parent / "static"

BASE_CONTENT_POLICY = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
"""The part of the content security policy that the console and a shared page have in common."""


def sign_in_url(url: str, secret: str | None) -> str:
    """Return a link that signs a browser in to the hub at `url`."""
    # Browsers do not send the fragment, so the secret stays out of proxies' logs.
    return f"{url}/#/enter/{secret}"
