"""Where in a text each kind of data stands. docs/finding.md says what they miss."""

import locale
import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

import regex

from moothall.privacy.detection.matching import Span, match_at_cues, match_with_timeout, normalize

_EMAIL = re.compile(r"\w[\w.%+'-]{0,63}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}")
_DIALLED = re.compile(r"(?<![A-Za-z\d+])[+(]{0,2}\d[\d ()./-]{5,200}\d(?:x\d{1,6})?(?![A-Za-z\d])")
_AMERICAN = re.compile(r"(?:\(\d{3}\) ?|\d{3}[-. ])\d{3}[-. ]\d{4}")
_CARD = re.compile(
    r"(?<![A-Za-z\d])(?<!\d\.)(?=([2-6]\d{12,18}|[2-6]\d{3}([ -])"
    r"(?:\d{4}\2\d{4}\2\d{4}|\d{6}\2\d{4,5}))(?![A-Za-z\d]))"
)
_IBAN = re.compile(r"(?<![A-Za-z\d])(?=([A-Za-z]{2}\d{2}(?: ?[A-Za-z0-9]){11,30}))")

_PLUGINS = "aws azure_storage_key basic_auth discord github_token gitlab_token jwt mailchimp openai"
_MORE_PLUGINS = "pypi_token sendgrid slack square_oauth stripe telegram_token twilio"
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


def find_emails(text: str) -> Iterator[Span]:
    text = normalize(text) if "@" in text else ""
    end = 0
    for sign in re.finditer("@", text):
        nearby = max(sign.start() - 64, end), sign.end() + 540
        if match := _EMAIL.search(text, *nearby):
            end = match.end()
            yield match.span()


def find_phones(text: str, region: str | None = None) -> Iterator[Span]:
    """In international form, or in that of the region, of this machine's locale or of the US."""
    from phonenumbers import Leniency, PhoneNumberMatcher

    here = (locale.getlocale()[0] or "").partition("_")[2][:2].upper()
    for digits in _DIALLED.finditer(normalize(text)):
        if sum(map(str.isdigit, digits[0])) < 7 or re.fullmatch(r"\d+\.\d+", digits[0]):
            continue
        if _AMERICAN.fullmatch(digits[0]):
            yield digits.span()
            continue
        for country in {region or here or "US", "US"}:
            if not _may_be_phone(digits[0], country):
                continue
            for found in PhoneNumberMatcher(digits[0], country, Leniency.POSSIBLE):
                if _is_phone(found.raw_string, found.number):
                    yield digits.start() + found.start, digits.start() + found.end


def _may_be_phone(written: str, country: str) -> bool:
    """Rules out a table's dates and serial numbers, far more quickly than the matcher would."""
    if "+" in written or written.startswith(("00", "011")):
        return True
    if re.fullmatch(r"\d{4}-\d\d-\d\d(?: \d\d)?", written):
        return False
    national = _national_numbers(country)
    digits = re.sub(r"\D", "", written)
    if digits == written and digits.isascii():  # the country's code or prefix may come first
        return any(national.fullmatch(digits, start) for start in range(5))
    return not digits.isascii() or bool(national.search(digits) or _AMERICAN.search(written))


@cache
def _national_numbers(country: str) -> re.Pattern[str]:
    """Of all the regions that share the country's calling code."""
    from phonenumbers import PhoneMetadata, country_code_for_region, region_codes_for_country_code

    regions = region_codes_for_country_code(country_code_for_region(country))
    plans = filter(None, map(PhoneMetadata.metadata_for_region, regions))
    forms = (plan.general_desc.national_number_pattern for plan in plans if plan.general_desc)
    return re.compile("|".join(f"(?:{form})" for form in forms))


def _is_phone(written: str, number: object) -> bool:
    from phonenumbers import PhoneNumber, is_valid_number

    assert isinstance(number, PhoneNumber)
    if "+" in written or _AMERICAN.search(written):
        return True
    return not re.fullmatch(r"\d+\.\d+|\d{4}-\d\d-\d\d.*", written) and is_valid_number(number)


def find_cards(text: str) -> Iterator[Span]:
    from stdnum import luhn

    for match in _CARD.finditer(normalize(text)):
        if luhn.is_valid(re.sub(r"\D", "", match[1])):
            yield match.span(1)


def find_ibans(text: str) -> Iterator[Span]:
    from stdnum import iban

    for match in _IBAN.finditer(normalize(text)):  # it may have run on into the next word
        ends = (word.end() for word in re.finditer(r"\w+", match[1]))
        for end in ends:
            if end >= 15 and iban.is_valid(match[1][:end], check_country=False):
                yield match.start(), match.start() + end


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

    plugins = f"{_PLUGINS} {_MORE_PLUGINS}".split()
    modules = [import_module(f"detect_secrets.plugins.{name}").__name__ for name in plugins]
    known = (kind for kind in RegexBasedDetector.__subclasses__() if kind.__module__ in modules)
    theirs = [regex.compile(each.pattern, each.flags) for kind in known for each in kind().denylist]
    return [*theirs, *map(regex.compile, _NEWER_KEYS)]


@cache
def _assignments() -> tuple[list[str], list[regex.Pattern[str]]]:
    """How the words for a secret begin, and patterns of such a word with its value."""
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
