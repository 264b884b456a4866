"""Tell a minus from a hyphen, a dash or a subtraction, and notice a sign that words carry."""

import re
from typing import NamedTuple

from moothall.parsing.quantities.quantity import Numeral
from moothall.parsing.quantities.vocabulary import UNSPACED

_NEARBY = 60
_MINUS = re.compile(
    r"(?i)(?:[-–—−]|− |(?<=[=(] )- |\b(?:minus|negative|moins|menos|минус) "
    r"|[负負▲△]|マイナス|零下)$"
)
_OPERAND_BEFORE = re.compile(rf"(?:[^\W{UNSPACED}]|[)\]%°'’\"”$€£-])$")
_NUMBER_BEFORE = re.compile(rf"\d[%)]? $|\d[{UNSPACED}]{{1,2}}$")
_VALUE_FOLLOWS = re.compile(r"(?i)(?:^|[:=|]|\b(?:is|was|were|of))\s*$")
_BELOW_ZERO = re.compile(r"(?i)(?: degrees)? below (?:zero|freezing)")
_DECREASE = re.compile(
    r"(?i)\b(?:f[ae]ll|drop|declin|decreas|down\b|low(?:er|ered)\b|less\b(?! than)|"
    r"fewer\b(?! than)|"
    r"los[st]|lose|deficit|shortfall|shr[aiu]nk|reduc|cut\b|contract(?:ed|ion)|dip|slid|slip|"
    r"slump|plung|tumbl|sank|below\b(?! \d)|negative|inverse|owe|overdra|outflow|smaller|cheaper|"
    r"behind|differ|gap\b|sink|gesunken|fiel|gefallen|rückgang|verlust|weniger|baiss|chut|perte|"
    r"recul|diminu|disminu|cay[óe]|caída|caiu|queda|baj[óa]|pérdida|perd|calo|daal|verlies|"
    r"сниз|сниж|упал|паден|убыт)|下降|下跌|减少|減少|亏损|降低|低下|赤字|감소|하락"
)
_INCREASE = re.compile(r"(?i)\b(?:r[io]se|gr[eo]w|gain|increas|up\b|climb|profit|surplus|higher)")
_LEVEL = re.compile(r"(?i)\b(?:to|from|at|auf|von|à) (?:about |around )?$|[至到]$")


class Sign(NamedTuple):
    """The sign of a quantity."""

    negative: tuple[bool, ...]
    """Whether it is negative. Where the text could mean either, both, with the likelier first."""
    start: int
    """Where the quantity starts, with its sign."""


def read_sign(text: str, start: int, numeral: Numeral, end: int, *, has_unit: bool) -> Sign:
    """Return the sign of the quantity that spans `start` to `end`, with its currency and unit."""
    if text[start : numeral.start].endswith(("-", "−", "–", "(")):  # $-5 and $(5)
        return Sign((True,), start)
    if _BELOW_ZERO.match(text, end):
        return Sign((True,), start)
    before = text[max(start - _NEARBY, 0) : start]
    if before.endswith("(") and text[end : end + 1] == ")":
        # Accounts write a negative so, and prose an aside.
        is_money = has_unit or not text[numeral.start : numeral.end].isdigit()
        is_likely = is_money and _VALUE_FOLLOWS.search(before[:-1]) is not None
        return Sign((is_likely, not is_likely), start)
    minus = _MINUS.search(before)
    if minus is None:
        return Sign((False,), start)
    before = before[: minus.start()]
    signed_start = start - len(minus[0])
    if _OPERAND_BEFORE.search(before) and not re.search(r"(?:^|\s)[\"'$]$", before):
        return Sign((False,), start)  # 5-10, COVID-19
    if _NUMBER_BEFORE.search(before):
        if minus[0].endswith(" "):  # 10 minus 5
            return Sign((False,), start)
        # A row of a table, or a range such as "5 -10" or "5年-10年".
        is_likely = before.endswith(" ")
        return Sign((is_likely, not is_likely), signed_start)
    if minus[0] == "—":  # more often a pause, unless it stands where a value is due
        is_likely = _VALUE_FOLLOWS.search(before) is not None or before.endswith(("是", "为"))
        return Sign((is_likely, not is_likely), signed_start)
    return Sign((True,), signed_start)


def find_directions(text: str) -> tuple[bool, bool]:
    """Return whether the text speaks of a rise, and whether of a fall."""
    return bool(_INCREASE.search(text)), bool(_DECREASE.search(text))


def is_decrease(text: str, start: int, end: int) -> bool:
    """Whether the words around a quantity make it a fall or a loss. "Fell to 3" does not."""
    before = text[max(start - _NEARBY, 0) : start]
    if _LEVEL.search(before):
        return False
    before = re.split(r"[.;!?]\s|[。；\n]", before)[-1]
    after = re.split(r"[,.;!?]\s|[。，；\n\d]|\b(?:and|but|while|after)\b", text[end : end + 30])[0]
    falls = [word.start() for word in _DECREASE.finditer(before)]
    rises = [word.start() for word in _INCREASE.finditer(before)]
    if falls or rises:  # the nearest word decides, as in "profit fell by 3"
        return max(falls, default=-1) > max(rises, default=-1)
    return _DECREASE.search(after) is not None
