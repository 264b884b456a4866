"""The console. `static/` is built from `console/`, at the top of the project."""

from pathlib import Path

STATIC_DIR = Path(__file__).parent / "static"

BASE_CONTENT_POLICY = (
    "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
"""The content security policy that the console and a shared page begin with."""


def sign_in_url(url: str, secret: str | None) -> str:
    """Browsers send no fragment, so the secret reaches no proxy's log."""
    return f"{url}/#/enter/{secret}"
