"""Invent values of the same kind as redacted ones, for checks that may not see the originals."""

from collections.abc import Callable
from datetime import date, timedelta

from moothall.privacy.placeholders import Original, find_placeholders


def invent_lookalikes(text: str) -> dict[str, Original]:
    """Return a value for each placeholder whose kind has a known form, by its code."""
    return {
        code: Original(label, _INVENTORS[label](code))
        for label, code in find_placeholders(text, _INVENTORS)
    }


def _digits(code: str, count: int) -> str:
    return str(int(code, 36))[-count:].zfill(count)


def _card(code: str) -> str:
    from stdnum import luhn

    number = f"4{_digits(code, 14)}"
    return f"{number}{luhn.calc_check_digit(number)}"


def _iban(code: str) -> str:
    from stdnum import iban

    account = f"TEST{_digits(code, 14)}"
    return f"GB{iban.calc_check_digits(f'GB00{account}')}{account}"


def _name(code: str) -> str:
    """Make a pair of words from a code, by putting vowels between its consonants."""
    letters = "".join(f"{letter}{vowel}" for letter, vowel in zip(code, "aeioaoeiua", strict=True))
    return f"{letters[:6]} {letters[6:14]}".title()


def _birth(code: str) -> str:
    return (date(1950, 1, 1) + timedelta(days=int(code, 36) % 18_000)).isoformat()


def _identity(code: str) -> str:
    """Invent a US social security number. None that begins with 9 is issued."""
    digits = _digits(code, 8)
    return f"9{digits[:2]}-{digits[2:4]}-{digits[4:]}"


_INVENTORS: dict[str, Callable[[str], str]] = {
    "EMAIL": lambda code: f"{code.lower()}@example.org",
    "PHONE": lambda code: f"+1 202 555 {_digits(code, 4)}",
    "CARD": _card,
    "BANK": _iban,
    "NAME": _name,
    "ADDRESS": lambda code: f"1{_digits(code, 2)} {_name(code)} Street",
    "BIRTH": _birth,
    "ID": _identity,
    "SECRET": lambda code: f"{code.title()}-{_digits(code, 4)}",
    "SENSITIVE": lambda code: _name(code).lower(),
}
