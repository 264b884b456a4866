"""Find API keys, tokens and private keys, with the patterns of detect-secrets and newer ones."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

import regex

from moothall.privacy.detection.matching import Span, match_at_cues, match_with_timeout, normalize

_PLUGINS = """
    aws azure_storage_key basic_auth discord github_token gitlab_token jwt mailchimp openai
    pypi_token sendgrid slack square_oauth stripe telegram_token twilio
"""
_NEWER_KEYS = (
    r"\b(?:sk-|[sr]k_(?:live|test)_|github_pat_|whsec_|AIza)(?=[\w-]*\d)[\w-]{16,}",
    r"\b(?:mh|hf|npm|gsk)_[A-Za-z0-9]{30,}",
    r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|\Z)",
    # The lines of a private key that has been cut into passages.
    r"(?<![\w+/])(?=[A-Za-z0-9+/]{64})"
    r"(?=\S{0,75}[A-Z])(?=\S{0,75}[a-z])(?=\S{0,75}\d)[A-Za-z0-9+/]{64,76}(?![\w+/])",
    r"(?<![\w+/])(?P<secret>[A-Za-z0-9+/=]{1,76})\s+-----END [A-Z0-9 ]*PRIVATE KEY",
    r"://:(?P<secret>[^\s@/]{1,200})@",
    r"\bBearer +(?P<secret>[\w.~+/-]{15,}[\w+/-]=*)",
)
_TOKEN_END = re.compile(r"[\w+/=-]*(?:\.[\w+/=-]+)*")


def find_secrets(text: str) -> Iterator[Span]:
    text = normalize(text)
    for pattern in _key_patterns():
        for match in match_with_timeout(pattern, text, "secret"):
            if "secret" in pattern.groupindex:
                yield match.span("secret")
            elif pattern.groups == 1 and match.start(1) > match.start():
                yield match.span(1)
            else:  # some patterns stop once they are sure
                rest = _TOKEN_END.match(text, match.end())
                yield match.start(), rest.end() if rest else match.end()
    cues, patterns = _assignments()
    for pattern in patterns:
        yield from (match.span("secret") for match in match_at_cues(cues, pattern, text))


@cache
def _key_patterns() -> list[regex.Pattern[str]]:
    from detect_secrets.plugins.base import RegexBasedDetector

    plugins = _PLUGINS.split()
    modules = [import_module(f"detect_secrets.plugins.{name}").__name__ for name in plugins]
    known = (kind for kind in RegexBasedDetector.__subclasses__() if kind.__module__ in modules)
    theirs = [regex.compile(each.pattern, each.flags) for kind in known for each in kind().denylist]
    return [*theirs, *map(regex.compile, _NEWER_KEYS)]


@cache
def _assignments() -> tuple[list[str], list[regex.Pattern[str]]]:
    """Return how the words for a secret begin, and patterns for such a word with its value."""
    from detect_secrets.plugins.keyword import DENYLIST

    words = (*DENYLIST, "api key", "access_?token", "passphrase")
    # A value must be quoted or hold a digit, or `password: str` in code would be one.
    label = rf"(?i)(?:{'|'.join(words)})\w{{0,20}}['\"\]*]{{0,2}}"
    sign = r"[ \t]{0,40}[:=](?:\*\*)?[ \t]{0,40}"
    assigned = (
        rf"{label}{sign}['\"]{{1,2}}"
        rf"(?P<secret>[^'\"\s]{{6,200}}|[\w ]{{4,99}}\d[\w ]{{1,99}})['\"]",
        rf"{label}(?:{sign}| is )(?=[^\s'\"]{{0,200}}\d)"
        rf"(?P<secret>(?:[^\s'\",;()\[\]]|;(?!\w{{1,30}}=)){{5,200}}[^\s'\",;().\[\]])",
    )
    return sorted({word.partition("_")[0] for word in words}), list(map(regex.compile, assigned))
