"""Invented values of the same kind as redacted ones, for checks that cannot have the originals."""

from collections.abc import Callable

from moothall.privacy.placeholders import Original, placeholders_in


def lookalikes_in(text: str) -> dict[str, Original]:
    """One for each placeholder of a kind that has a known form, by the placeholder's code."""
    return {
        code: Original(label, _INVENTORS[label](code))
        for label, code in placeholders_in(text, _INVENTORS)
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


_INVENTORS: dict[str, Callable[[str], str]] = {
    "EMAIL": lambda code: f"{code.lower()}@example.org",
    "PHONE": lambda code: f"+1 202 555 {_digits(code, 4)}",
    "CARD": _card,
    "BANK": _iban,
}
