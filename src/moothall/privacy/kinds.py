"""What `redact` may name."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from math import prod
from typing import Annotated, Any, NamedTuple

import regex
from pydantic import Field, PlainValidator, WithJsonSchema

from moothall.errors import choices
from moothall.privacy import detectors
from moothall.privacy.addresses import addresses
from moothall.privacy.births import births
from moothall.privacy.identities import identities
from moothall.privacy.matching import Detector, Span, in_time
from moothall.privacy.names.introductions import introduced_names
from moothall.privacy.passwords import passwords
from moothall.protocol.values import listed
from moothall.reading.entries import described_as
from moothall.reading.options import OneOrMore

OWN = "patterns"
"""Stands in a charter for those of the user's own."""

_MOST_REPEATS = 100_000


class Sought(NamedTuple):
    label: str
    """That of its placeholders."""
    detector: Detector | None
    heading: str
    """What the heading of a column of them means. See `tables/headings.py`."""


_PASSWORDS = Sought("SECRET", passwords, "password")
_IBANS = Sought("BANK", detectors.ibans, "bank")

STOCK_KINDS: dict[str, tuple[Sought, ...]] = {
    "secret": (Sought("SECRET", detectors.secrets, "key"), _PASSWORDS),
    "password": (_PASSWORDS,),
    "email": (Sought("EMAIL", detectors.emails, "email"),),
    "id": (Sought("ID", identities, "id"),),
    "card": (_IBANS, Sought("CARD", detectors.cards, "card")),
    "bank": (_IBANS,),
    "birth": (Sought("BIRTH", births, "birth"),),
    "phone": (Sought("PHONE", detectors.phones, "phone"),),
    "address": (Sought("ADDRESS", addresses, "address"),),
    "name": (Sought("NAME", introduced_names, "name"),),
    "sensitive": (Sought("SENSITIVE", None, "sensitive"),),
}
"""Of two that find the same span, the earlier gives the label."""


class Kind(NamedTuple):
    name: str
    pattern: str | None = None
    """The user's own. Such a kind is not named to the hub, as it may itself give something away."""

    @property
    def detectors(self) -> list[tuple[str, Detector]]:
        """Each with the label of its placeholders."""
        if self.pattern is not None:
            return [(self.name.upper(), partial(_matches, self.name, self.pattern))]
        stock, _, region = self.name.partition(":")
        if region:
            return [("PHONE", partial(detectors.phones, region=region))]
        return [(each.label, each.detector) for each in STOCK_KINDS[stock] if each.detector]

    @property
    def columns(self) -> list[tuple[str, str]]:
        """What the headings mean whose columns a stock kind hides, each with its label."""
        return [(each.heading, each.label) for each in STOCK_KINDS[self.name.partition(":")[0]]]


def read_kinds(given: Any) -> tuple[Kind, ...]:
    if isinstance(given, bool) or given is None:
        return tuple(map(Kind, STOCK_KINDS)) if given else ()
    items = [given] if isinstance(given, Kind) else listed(given)
    return tuple(dict.fromkeys(kind for item in items for kind in _read(item)))


def stock_kinds(names: Iterable[str]) -> tuple[Kind, ...]:
    """Those that a charter or a card names, as far as they can be had from their names."""
    return read_kinds([name for name in names if name != OWN])


def _read(item: Any) -> Iterator[Kind]:
    if isinstance(item, Kind):
        yield item
    elif isinstance(item, Mapping):
        for name, value in item.items():
            yield _phones_of(str(value)) if name == "phone" else _own(str(name), value)
    elif isinstance(item, re.Pattern):
        yield _own("private", item)
    elif str(item).startswith("phone:"):
        yield _phones_of(item.removeprefix("phone:"))
    elif item in STOCK_KINDS:
        yield Kind(item)
    else:
        raise ValueError(
            f"Cannot redact '{item}'. {choices(str(item), STOCK_KINDS)} "
            "Write a pattern of your own as {NAME: REGEX}."
        )


def _phones_of(region: str) -> Kind:
    from phonenumbers import SUPPORTED_REGIONS

    if region.upper() not in SUPPORTED_REGIONS:
        raise ValueError(f"'{region}' is no country. Write two letters, as in {{phone: GB}}.")
    return Kind(f"phone:{region.upper()}")


def _own(name: str, pattern: Any) -> Kind:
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
    if _repeats(pattern) > _MOST_REPEATS:
        raise ValueError(f"The pattern of {name} repeats too much. Lower its counts, or use `+`.")
    return Kind(name, pattern)


def _repeats(pattern: str) -> int:
    """At most how many copies of a part are written out when it is compiled, with no timeout."""
    counts = [max(int(count), 1) for count in re.findall(r"\{(\d+)", pattern)]
    of_groups = re.findall(r"\)(?:\s|#.*\n)*\{(\d+)", pattern)
    return prod(max(int(count), 1) for count in of_groups) * sum(counts)


def _matches(name: str, pattern: str, text: str) -> Iterator[Span]:
    return (match.span() for match in in_time(regex.compile(pattern), text, name) if match[0])


def _as_written() -> Any:
    stock = Annotated[str, WithJsonSchema({"enum": [*STOCK_KINDS]})]
    phones = Annotated[str, Field(pattern="^phone:..$", title="phone:COUNTRY")]
    return bool | OneOrMore[stock | phones | dict[str, str]]


Kinds = Annotated[tuple[Kind, ...], PlainValidator(read_kinds), described_as(_as_written)]
