"""Decide which figures in tools' results are evidence, and which only echo the author's input.

An author could pass an invented figure through a calculator or a script, and cite the result. So a
result counts only as far as its arguments come from the sources, the request or earlier results.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal, DecimalException
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from moothall.parsing.code.constants import Constant, find_constants
from moothall.parsing.quantities import Evidence, Quantity, find_quantities
from moothall.protocol.values import Json
from moothall.protocol.work.tool_uses import PAGING_TOOLS, ToolIntent, Use

_READS_DATA = re.compile(r"\bopen\(|\bread_?\w*\(|\bload\w*\(|\bconnect\(|\bglob\b|genfromtxt")
_MAX_CONSTANTS = 4
"""With enough ordinary constants, any figure can be reached from any other."""
_MAX_OPERANDS = 12
_MIN_DISTORTING_OPERAND = 10
"""A smaller number in a script's arithmetic is mostly there to lay out a chart."""
_SQL_OPERAND = re.compile(r"[-+*/] *(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?) *[-+*/]")
_BEFORE_ECHO = (
    r"\b(?:results?|match\w*|hits?|found|nothing|search\w*|look\w* up|asked|query|q)\b"
    r"(?: found)?(?: (?:for|about|on|of))?[\s:=]*[\"'“‘«]?"
)


def argument_texts(arguments: Json) -> Iterator[str]:
    """Yield every value among a tool's arguments, as text."""
    match arguments:
        case dict():
            for value in arguments.values():
                yield from argument_texts(value)
        case list():
            for value in arguments:
                yield from argument_texts(value)
        case str() | int() | float():
            yield str(arguments)


def without_echo(text: str, intent: ToolIntent) -> str:
    """Remove a result's repetition of the query, as in "No results for 500 mg"."""
    for query in filter(str.strip, argument_texts(intent.arguments)):
        if len(query) <= len(text):
            words = re.escape(query)
            # After words that announce it, or as a line or a heading of its own.
            echo = rf"(?im){_BEFORE_ECHO}{words}(?!\w)|^\W{{0,3}}{words}[\"'”’]?(?:$|:)"
            text = re.sub(echo, " ", text)
    return text


class Derivation(NamedTuple):
    """How a result was computed, through all the calculations that led to it."""

    operands: frozenset[Decimal]
    operators: frozenset[str]
    result: Evidence


class ToolFigures:
    """The figures that tools have given, as far as they do not rest on made-up arguments.

    `known` is all that the author could take an argument from: the passages, files and request.
    """

    def __init__(self, uses: Sequence[Use], known: Iterable[str]) -> None:
        self._known_texts = known
        self._made_up: set[Decimal] = set()
        self._operands: set[Decimal] = set()
        self.evidence = Evidence(computed=True)
        self.derivations: list[Derivation] = []
        """One for each calculation that read no data."""
        for use in uses:
            observation = use.observation
            if observation and not (
                observation.failed or observation.sources or use.intent.tool in PAGING_TOOLS
            ):
                self._add(use.intent, without_echo(observation.text, use.intent))

    def is_operand(self, figure: Quantity) -> bool:
        """Return whether the figure went into a valid calculation, like the 12 of a year's rent."""
        return not self._operands.isdisjoint({figure.numeral.value, figure.amount.value})

    def _add(self, intent: ToolIntent, result: str) -> None:
        arguments = "\n".join(argument_texts(intent.arguments))
        if _reads_nothing(intent.tool, arguments):
            self._add_arithmetic(arguments, result)
            return
        doubtful = self._suspect_constants(intent.tool, arguments)
        if any(each.role != "value" and each.value >= _MIN_DISTORTING_OPERAND for each in doubtful):
            return  # it has mixed a made-up number into the data, and any figure may bear it
        made_up = {each.value for each in doubtful}
        # They stay suspect, since a later tool may read back what this one stored.
        self._made_up |= made_up
        given = {abs(each.amount.value) for each in find_quantities(arguments)}
        suspect = self._made_up | set(_one_step_results(made_up, given))
        if suspect:
            self.evidence.add(result, lambda each: abs(each.amount.value) not in suspect)
        else:
            self.evidence.add(result)

    def _add_arithmetic(self, code: str, result: str) -> None:
        """Accept a calculation that starts from known figures, and adds few ordinary constants."""
        source = code.strip().translate(str.maketrans({"×": "*", "÷": "/", "−": "-"}))
        constants = find_constants(re.sub(r"(?i)^select\b", "", source).strip())
        inputs = [each for each in constants if each.role != "setting" and each.is_literal]
        known = {each.value for each in inputs if self._is_known(each.value)}
        others = [each for each in inputs if each.value not in known]
        if not known or len(others) > _MAX_CONSTANTS:
            return
        if not all(each.is_ordinary for each in others):
            return
        # A lone figure that comes back as it was, or with its point moved, has not been computed.
        unchanged = {_digits(each.value) for each in inputs} if len(known) == 1 else set()
        spelled = {each.value for each in others if each.role == "value"}

        def is_computed(figure: Quantity) -> bool:
            value = abs(figure.amount.value)
            return _digits(value) not in unchanged and value not in spelled

        self._operands.update(each.value for each in inputs)
        # 4.2 - 3.1 is in billions, if that is how the sources give those two.
        scales = {power for value in known for power in self._known.scales_of(value)}
        self.evidence.add(result, is_computed, scales)

        own = Evidence(computed=True)
        own.add(result, is_computed, scales)
        earlier = [each for each in self.derivations if any(map(each.result.has_number, known))]
        operands = frozenset(known).union(*(each.operands for each in earlier))
        operators = _operators_in(source).union(*(each.operators for each in earlier))
        self.derivations.append(Derivation(operands, operators, own))

    def _suspect_constants(self, tool: str, arguments: str) -> list[Constant]:
        """Return the numbers in a call that its result must not rest on, or merely repeat."""
        if tool == "python":
            return [
                each
                for each in find_constants(arguments)
                if (each.role == "value" and not _is_commonplace(each.value))
                or (each.role in ("term", "factor") and self._is_made_up(each))
            ]
        values = {abs(each.amount.value) for each in find_quantities(arguments)}
        unknown = (each for each in values if not (_is_commonplace(each) or self._is_known(each)))
        doubtful = [Constant(value, "value") for value in unknown]
        if tool == "sql":
            found = _SQL_OPERAND.findall(re.sub(r"'[^']*'", "", arguments))
            operands = (Constant(Decimal("".join(sides)), "factor") for sides in found)
            doubtful += filter(self._is_made_up, operands)
        return doubtful

    def _is_made_up(self, operand: Constant) -> bool:
        return not (operand.is_ordinary or self._is_known(operand.value))

    @cached_property
    def _known(self) -> Evidence:
        """Parsed only when needed, since most drafts give no tool a number, and files are long."""
        return Evidence(self._known_texts)

    def _is_known(self, value: Decimal) -> bool:
        return any(evidence.has_number(value) for evidence in (self._known, self.evidence))


def _reads_nothing(tool: str, arguments: str) -> bool:
    """Return whether all that the tool can give comes from its arguments."""
    if tool == "python":
        return not _READS_DATA.search(arguments)
    if tool == "sql":
        return not re.search(r"(?i)\bfrom\b", arguments)
    return tool == "calculator"


def _operators_in(code: str) -> frozenset[str]:
    spelled = re.sub(r"\bf?sum\b", "+", re.sub(r"\b(?:f?mean|average|avg|median)\b", "/", code))
    return frozenset(spelled) & frozenset("+-*/")


def _is_commonplace(value: Decimal) -> bool:
    """Return whether it could be a page or a year, which an honest result may well repeat."""
    return value <= 3 or (1900 <= value <= 2100 and value % 100 != 0)


def _one_step_results(made_up: set[Decimal], given: set[Decimal]) -> Iterator[Decimal]:
    """Yield what one step of arithmetic makes of a made-up argument and any other."""
    operands = sorted(made_up | given, reverse=True)[:_MAX_OPERANDS]
    for one, other in permutations(operands, 2):
        if one in made_up or other in made_up:
            with suppress(DecimalException):
                yield from (one + other, abs(one - other), one * other, one / other)
    yield from (result for one in made_up for result in (one + one, one * one))


def _digits(value: Decimal) -> tuple[int, ...]:
    return value.normalize().as_tuple().digits
