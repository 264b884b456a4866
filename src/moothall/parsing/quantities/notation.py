"""Find numbers in digits: grouped in any country's way, and as powers, fractions or LaTeX."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

from moothall.parsing.languages import detect_language
from moothall.parsing.quantities.quantity import Numeral
from moothall.parsing.quantities.vocabulary import decimal_mark

_MAX_DIGITS = 200
_NO_BREAK = "\xa0"
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−", "0123456789-+-")
_VARIANTS = str.maketrans(
    dict.fromkeys("\u202f\u2009\u2007", _NO_BREAK)
    | dict.fromkeys("\u200b\u200e\u200f\u061c\u2060\xad", "")
    | dict.fromkeys("‐‑‒﹣－", "-")
    | {"٫": ".", "٬": "'", "٪": "%", "％": "%", "．": ".", "＄": "$", "￥": "¥", "￡": "£"}
    | {"⁄": "/", "µ": "μ", "℃": "°C", "℉": "°F", "º": "°", "（": "(", "）": ")"}
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=[０-９])，(?=[０-９]{3})", ","),
        (r"(?<=\d)’(?=\d{3})", "'"),
        # Markdown's emphasis, and LaTeX.
        (r"(?<!\d)\*\*|\*\*(?!\d)", ""),
        (r"(?<![\\\d])(?<!\d )\$(?=\S)([^$\n]{0,80}[^\s$\\/–-])\$(?!\d)", r"\1"),
        (r"\\[()\[\]]|\\left|\\right", ""),
        (r"\\(?:text|mathrm|textbf|mathbf|mbox)\{([^{}]*)\}", r"\1"),
        (r"(?<=\d)(?:\{,\}|,\\!)(?=\d)", ","),
        (r"(?<=\d)\\[,;! ](?=\d{3})", _NO_BREAK),
        (r"(?<=\d) ?(?=\\[dt]?frac)", " "),
        (r"\\[dt]?frac(?:\{(-?[\d.,]+)\}\{([\d.,]+)\}|(\d)(\d))", r"\1\3/\2\4"),
        (r"\^\{?\\circ\}? ?", "°"),
        (r"\^\{([-−+]?\d+)\}|\^\(([-−+]?\d+)\)", r"^\1\2"),
        (r"\\times|\\cdot", "×"),
        (r"\\[,;! ]", " "),
        (r"\\([$%])", r"\1"),
        (r"(?<=\d) ?° (?=[CF]\b)", "°"),
        (r"(?<=\d)(?=[¼-¾⅐-⅞])", " "),
    )
]

_SPACED = rf"[1-9]\d{{0,2}}(?:[ {_NO_BREAK}']\d{{3}})+(?!\d)(?:[.,]\d+)?"
_EXPONENT = r"(?:(?:\^|\*\*)[-−+]?\d{1,3}(?!\d)|[⁻⁺]?[⁰¹²³⁴-⁹]{1,3})"
_NUMERAL = re.compile(
    r"(?<![\d_a-z])(?:"
    r"(?<![/.,])(?:(?P<whole>\d{1,3}) (?=\d/\d\d?\b))?(?P<above>\d{1,9})/(?P<below>[1-9]\d{0,8})"
    r"(?![\d/]|[.,]\d)"
    rf"|(?P<base>[1-9]\d{{0,2}})(?P<power>{_EXPONENT})"
    rf"|(?P<digits>{_SPACED}|\d+(?:[.,]\d+)*|(?<![\w.)])\.\d+)"
    rf"(?:[eE](?P<e>[-−+]?\d{{1,3}})(?!\d)| ?[×x*·⋅] ?10(?P<tens>{_EXPONENT}))?"
    r")"
)
_WITH_POINT = re.compile(r"\d*\.?\d+|[1-9]\d{0,2}(,\d{3})+(\.\d+)?|[1-9]\d?(,\d\d)+,\d{3}(\.\d+)?")
_WITH_COMMA = re.compile(r"\d+(,\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_PRICE_SIGN_AFTER = re.compile(r"\s?(?:€|Euro\b)")


def normalize_numbers(text: str) -> str:
    """Return the text with ASCII digits and signs, and without the markup around numbers."""
    text = text.translate(_VARIANTS)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = re.sub(r"[¼-¾⅐-⅞]", lambda fraction: unicodedata.normalize("NFKC", fraction[0]), text)
    text = re.sub(r"(?![0-9])\d", lambda digit: str(unicodedata.digit(digit[0])), text)
    return text.replace("⁄", "/")


class DigitReader:
    """Reads the numerals of one normalised text, in the convention that the text keeps."""

    def __init__(self, text: str) -> None:
        self._text = text

    def numerals(self) -> Iterator[Numeral]:
        for match in _NUMERAL.finditer(self._text):
            if match["below"]:
                yield _fraction(match)
            elif match["base"]:
                base = Decimal(match["base"])
                value = base ** _exponent(match["power"])
                # It may also be a number with a footnote's mark.
                parts = () if base == 10 else (base,)
                yield Numeral(*match.span(), value, "power", parts)
            else:
                yield from self._decimal(match)

    def _decimal(self, match: re.Match[str]) -> Iterator[Numeral]:
        digits = match["digits"]
        values = _values(digits)
        if not values:  # a date, a version or a list, such as 1.2.3
            pattern = r"\d+(?:\.\d+)?" if "," in digits else r"\d+"
            for part in re.finditer(pattern, digits):
                start = match.start() + part.start()
                yield Numeral(start, start + len(part[0]), Decimal(part[0][:_MAX_DIGITS]))
            return
        if len(set(values.values())) == 1:
            value = next(iter(values.values()))
        elif "." in digits and _PRICE_SIGN_AFTER.match(self._text, match.end()):
            value = values[self._proven_mark or ","]  # only the continent writes "1.250 €"
        else:
            value = values[self._proven_mark or decimal_mark(detect_language(self._text))]
        exponent = match["e"] or match["tens"]
        if exponent:
            value = value.scaleb(_exponent(exponent))
        pieces = digits.replace(",", ".").split(" ")
        is_row = len(pieces) > 1 and not any(piece.startswith("0") for piece in pieces)
        parts = tuple(map(Decimal, pieces)) if is_row else ()
        yield Numeral(*match.span(), value, "digits", parts)

    @cached_property
    def _proven_mark(self) -> str | None:
        """The decimal mark that the text's unambiguous numbers agree on, if they do."""
        marks: set[str] = set()
        for match in _NUMERAL.finditer(self._text):
            values = _values(match["digits"] or "")
            # 3,5 may be two cells of a CSV file, and 3.5 a section or a version.
            if len(values) == 1 and re.search(r"[.,].*[.,]|\b0\.\d", match["digits"]):
                marks.update(values)
        return marks.pop() if len(marks) == 1 else None


def _values(digits: str) -> dict[str, Decimal]:
    """Return what the digits mean under each decimal mark that makes sense of them."""
    digits = re.sub(rf"[ {_NO_BREAK}']", "", digits)[:_MAX_DIGITS]
    values = {}
    if _WITH_POINT.fullmatch(digits):
        values["."] = Decimal(digits.replace(",", ""))
    if _WITH_COMMA.fullmatch(digits):
        values[","] = Decimal(digits.replace(".", "").replace(",", "."))
    return values


def _fraction(match: re.Match[str]) -> Numeral:
    value = Decimal(match["whole"] or 0) + Decimal(match["above"]) / Decimal(match["below"])
    parts = tuple(Decimal(part) for part in match.group("whole", "above", "below") if part)
    return Numeral(*match.span(), value, "fraction", parts)


def _exponent(written: str) -> int:
    return int(written.lstrip("^*").translate(_SUPERSCRIPTS))
