"""What `redact` may name."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple

from pydantic import PlainValidator

from moothall.errors import choices
from moothall.privacy import detectors
from moothall.privacy.detectors import Detector, Span
from moothall.protocol.values import listed

OWN = "patterns"
"""Stands in a charter for those of the user's own."""

STOCK_KINDS: dict[str, dict[str, Detector]] = {
    "secret": {"SECRET": detectors.secrets},
    "email": {"EMAIL": detectors.emails},
    "card": {"BANK": detectors.ibans, "CARD": detectors.cards},
    "bank": {"BANK": detectors.ibans},
    "phone": {"PHONE": detectors.phones},
}


class Kind(NamedTuple):
    name: str
    pattern: str | None = None
    """The user's own. Such a kind is not named to the hub, as it may itself give something away."""

    @property
    def detectors(self) -> dict[str, Detector]:
        """By the labels of their placeholders."""
        if self.pattern is not None:
            return {self.name.upper(): partial(_matches, re.compile(self.pattern))}
        stock, _, region = self.name.partition(":")
        return {"PHONE": partial(detectors.phones, region=region)} if region else STOCK_KINDS[stock]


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
    except (re.error, TypeError) as error:
        raise ValueError(
            f"The pattern of {name} is no regex ({error}). Mend or quote it."
        ) from None
    return Kind(name, pattern)


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    return (match.span() for match in pattern.finditer(text) if match[0])


Kinds = Annotated[tuple[Kind, ...], PlainValidator(read_kinds)]
