"""List the kinds of data that `redact` may name, and parse that setting."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from math import prod
from typing import Annotated, Any, NamedTuple

import regex
from pydantic import Field, PlainValidator, WithJsonSchema

from moothall.config.entries import described_as
from moothall.config.options import OneOrMore
from moothall.errors import suggest_name
from moothall.privacy.detection import patterns
from moothall.privacy.detection.matching import Detector, Span, match_with_timeout
from moothall.protocol.values import as_list

CUSTOM_PATTERNS = "patterns"
"""The name under which a charter lists all of the user's own patterns."""

_MAX_REPEATS = 100_000


class Category(NamedTuple):
    """One sort of sensitive value, and the two ways to find it."""

    label: str
    """The label of its placeholders."""
    detector: str | None
    """Its name in `patterns`, which compiles a detector's regexes only once it is used."""
    heading: str
    """The meaning of a column's heading that announces such values. See `tables/headings.py`."""


_PASSWORDS = Category("SECRET", "find_passwords", "password")
_IBANS = Category("BANK", "find_ibans", "bank")

STOCK_KINDS: dict[str, tuple[Category, ...]] = {
    "secret": (Category("SECRET", "find_secrets", "key"), _PASSWORDS),
    "password": (_PASSWORDS,),
    "email": (Category("EMAIL", "find_emails", "email"),),
    "id": (Category("ID", "find_identity_numbers", "id"),),
    "card": (_IBANS, Category("CARD", "find_cards", "card")),
    "bank": (_IBANS,),
    "birth": (Category("BIRTH", "find_birth_dates", "birth"),),
    "phone": (Category("PHONE", "find_phones", "phone"),),
    "address": (Category("ADDRESS", "find_addresses", "address"),),
    "name": (Category("NAME", "find_introduced_names", "name"),),
    "sensitive": (Category("SENSITIVE", None, "sensitive"),),
}
"""Of two that find the same span, the earlier gives the label."""


class RedactionKind(NamedTuple):
    """One item of `redact`: a stock kind, the phones of a region, or a custom pattern."""

    name: str
    pattern: str | None = None
    """The user's own regex. Such a kind is not named to the hub, as it may give something away."""

    @property
    def detectors(self) -> list[tuple[str, Detector]]:
        """Its detectors, each with the label of its placeholders."""
        if self.pattern is not None:
            return [(self.name.upper(), partial(_find_matches, self.name, self.pattern))]
        stock, _, region = self.name.partition(":")
        if region:
            return [("PHONE", partial(patterns.find_phones, region=region))]
        categories = STOCK_KINDS[stock]
        return [(c.label, getattr(patterns, c.detector)) for c in categories if c.detector]

    @property
    def columns(self) -> list[tuple[str, str]]:
        """The meanings of the headings whose columns a stock kind hides, each with its label."""
        return [(each.heading, each.label) for each in STOCK_KINDS[self.name.partition(":")[0]]]


def parse_kinds(given: Any) -> tuple[RedactionKind, ...]:
    """Parse `redact`, which is true, false, a kind or a list. Raise a ValueError if it is wrong."""
    if isinstance(given, bool) or given is None:
        return tuple(map(RedactionKind, STOCK_KINDS)) if given else ()
    items = [given] if isinstance(given, RedactionKind) else as_list(given)
    return tuple(dict.fromkeys(kind for item in items for kind in _parse_item(item)))


def stock_kinds(names: Iterable[str]) -> tuple[RedactionKind, ...]:
    """Return the kinds that a charter or a card names, without the custom patterns."""
    return parse_kinds([name for name in names if name != CUSTOM_PATTERNS])


def _parse_item(item: Any) -> Iterator[RedactionKind]:
    if isinstance(item, RedactionKind):
        yield item
    elif isinstance(item, Mapping):
        for name, value in item.items():
            yield _phone_kind(str(value)) if name == "phone" else _custom_kind(str(name), value)
    elif isinstance(item, re.Pattern):
        yield _custom_kind("private", item)
    elif str(item).startswith("phone:"):
        yield _phone_kind(item.removeprefix("phone:"))
    elif item in STOCK_KINDS:
        yield RedactionKind(item)
    else:
        raise ValueError(
            f"Cannot redact '{item}'. {suggest_name(str(item), STOCK_KINDS)} "
            "Write a pattern of your own as {NAME: REGEX}."
        )


def _phone_kind(region: str) -> RedactionKind:
    from phonenumbers import SUPPORTED_REGIONS

    if region.upper() not in SUPPORTED_REGIONS:
        raise ValueError(f"'{region}' is no country. Write two letters, as in {{phone: GB}}.")
    return RedactionKind(f"phone:{region.upper()}")


def _custom_kind(name: str, pattern: Any) -> RedactionKind:
    if not re.fullmatch(r"[A-Za-z]\w{0,30}", name, re.ASCII):
        raise ValueError(f"'{name}' cannot begin a placeholder. Name it in letters and digits.")
    if isinstance(pattern, re.Pattern):
        flags = "".join(c for c in "imsx" if pattern.flags & getattr(re, c.upper()))
        pattern = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    try:
        re.compile(pattern)
    except (re.error, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(
            f"The pattern of {name} is no regex ({error}). Mend or quote it."
        ) from None
    if _count_repeats(pattern) > _MAX_REPEATS:
        raise ValueError(f"The pattern of {name} repeats too much. Lower its counts, or use `+`.")
    return RedactionKind(name, pattern)


def _count_repeats(pattern: str) -> int:
    """Estimate how many copies of a part compiling writes out, a step that has no timeout."""
    counts = [max(int(count), 1) for count in re.findall(r"\{(\d+)", pattern)]
    of_groups = re.findall(r"\)(?:\s|#.*\n)*\{(\d+)", pattern)
    return prod(max(int(count), 1) for count in of_groups) * sum(counts)


def _find_matches(name: str, pattern: str, text: str) -> Iterator[Span]:
    return (
        match.span() for match in match_with_timeout(regex.compile(pattern), text, name) if match[0]
    )


def _as_written() -> Any:
    stock = Annotated[str, WithJsonSchema({"enum": [*STOCK_KINDS]})]
    phones = Annotated[str, Field(pattern="^phone:..$", title="phone:COUNTRY")]
    return bool | OneOrMore[stock | phones | dict[str, str]]


RedactionKinds = Annotated[
    tuple[RedactionKind, ...], PlainValidator(parse_kinds), described_as(_as_written)
]
