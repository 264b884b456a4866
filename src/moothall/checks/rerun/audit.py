"""Test whether each figure of a draft was computed from the data.

The script is run on altered data, under which a computed figure changes, and with other numbers in
place of those written into it, under which a computed figure stays the same.
"""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from decimal import Decimal
from functools import cached_property

from moothall.checks.rerun.alterations import altered_folders, unalterable_files
from moothall.checks.rerun.implied_claims import affirmed_figures, impossible_counts
from moothall.checks.rerun.operands import made_up_operands, mentions_simulation
from moothall.formats.tables.cells import parse_column
from moothall.parsing.code.constants import (
    find_constants,
    find_strings,
    replace_constants,
    replace_random_draws,
)
from moothall.parsing.quantities import Evidence, Quantity, figures_in, find_quantities
from moothall.parsing.quantities.evidence import find_source_quantities
from moothall.threads import run_in_thread
from moothall.tools.python import ScriptFolder

RunScript = Callable[[str, Mapping[str, bytes]], Awaitable[str | None]]
"""Returns the output of a script that is run beside some files, or None if it fails."""

_METHOD = re.compile(
    r"(?i)\b(?:top|bottom|first|last|best|worst)[ -]\d\d?\b(?![.,]\d)"
    r"|\b\d\d?(?:\.5)?(?:st|nd|rd|th) (?:percentile|quartile|decile)"
    r"|\b\d\d?% (?:percentile|quantile|quartile)|(?m:^(?:25|50|75)%(?= +-?\d))"
    r"|\b9[059] ?% (?:confidence|CI\b)"
    r"|\b(?:per|each|every)(?: extra| additional)? [$€£]?(?:10|100|1,?000|100,?000)\b(?![.,]?\d)"
    r"|\b(?:from|between|of) [-−]1 (?:to|and) \+?1\b(?![.,]\d)"
)
"""Says how a figure was chosen or measured, and is none itself."""
_DATE = re.compile(r"\b(?:\d\d? [A-Z][a-z]+|[A-Z][a-z]+ \d\d?,?) \d{4}\b")
_NUMBER = r"[$€£]?\d+(?:[.,]\d+)*[%kKM]?"
_SETTING = re.compile(
    rf"(?i)(?:\b(?:over|above|under|below|than|at least|at most|up to|exceed\w*)|[<>≤≥]=?)"
    rf" ?{_NUMBER}"
    rf"|\b(?:between )?{_NUMBER} ?(?:[-–]|to|and) ?{_NUMBER}|{_NUMBER}(?:\+| or (?:more|less|over))"
    r"|\b\d+(?:-(?:day|week|month|year|period)| (?:largest|smallest|highest|lowest|biggest|bins))"
)
"""A threshold, a band or a window, which is no figure if the script uses it as such."""


class FigureAudit:
    """Compares the figures of one draft with its script's `output`."""

    def __init__(
        self, code: str, output: str, folder: ScriptFolder, request: str, run: RunScript
    ) -> None:
        self._code = code
        self._output = output
        self._folder = folder
        self._request = request
        self._asked = Evidence([request])
        self._run = run
        self._constants = find_constants(code)
        self._settings = {each.value for each in self._constants if each.role == "setting"}
        self._values = _values_in(output)
        self.untested_files: list[str] = []
        """The files that some figure may come from, though that could not be put to the test."""
        self.has_untested_counts = False
        """The text has small numbers in words, which may be only a turn of phrase."""

    async def find_fault(self, text: str, file_names: Collection[str]) -> str | None:
        """Return what the author must correct, or None if every figure is sound."""
        printed = Evidence([self._output], computed=True)
        figures = await run_in_thread(self._claimed_figures, text, file_names)
        findings = {each.amount for each in affirmed_figures(self._request, text)}
        own = [each for each in figures if each.amount in findings or not self._is_given(each)]
        unprinted = [each for each in own if each not in printed]
        invented = [each for each in unprinted if not printed.bears_out(each)]
        invented += impossible_counts(unprinted, self._folder.tables.values())
        if invented:
            listed = _format_figures(invented)
            return f"The script does not print {listed}. State only figures that it prints."
        if not self._output:
            return "The script prints nothing. Have it print what the answer rests on."
        stated = [each for each in figures if each in printed]
        self.has_untested_counts = any(each.amount.value > 1 for each in unprinted)
        own = [each for each in own if each in printed]
        if not stated and any(not each.is_in_words for each in figures_in(self._output)):
            return "The answer states none of the figures that the script prints. Give some."
        if written := await self._hard_coded(own, text):
            return (
                f"{_format_figures(written)} is written in the script, or rests on a number there "
                "that is in neither the request nor the data. Compute it from the data. If that "
                "number converts a unit or belongs to a method, name the unit or the method."
            )
        if drawn := await self._random(own, text):
            return f"{_format_figures(drawn)} rests on random numbers. Compute it from the data."
        if fixed := await self._unmoved(own):
            listed = _format_figures(fixed)
            return f"The script prints {listed} whatever the data. Compute it from the data."
        if not own and not await self._output_depends_on_data():
            return "The script prints the same whatever the data. Compute the answer from it."
        return None

    def _claimed_figures(self, text: str, file_names: Collection[str]) -> list[Quantity]:
        """Return the text's figures, less those in the data's labels or the script's method."""

        def without_setting(phrase: re.Match[str]) -> str:
            values = [abs(each.amount.value) for each in find_quantities(phrase[0])]
            return " " if all(map(self._is_setting, values)) else phrase[0]

        def without_known_date(date: re.Match[str]) -> str:
            is_known = any(day in self._cells for [day] in parse_column([date[0]]).values())
            return " " if is_known else date[0]

        text = _DATE.sub(without_known_date, text)
        labels = [
            cell
            for cell in self._cells
            if isinstance(cell, str) and re.search(r"\d", cell) and cell in text
        ]
        for label in sorted([*labels, *file_names], key=len, reverse=True):
            if not label.isdigit():
                text = re.sub(rf"(?<!\w){re.escape(label)}(?![.,]?\d)", " ", text)
        return figures_in(_SETTING.sub(without_setting, _METHOD.sub(" ", text)))

    @cached_property
    def _cells(self) -> set[object]:
        tables = self._folder.tables.values()
        return {cell for table in tables for row in (table.columns, *table.rows) for cell in row}

    def _is_setting(self, value: Decimal) -> bool:
        """Return whether the script uses the value as a threshold that is within reach of the data.

        A threshold beyond all the data selects nothing, and may be there only to be quoted.
        """
        sizes = [abs(cell) for cell in self._cells if isinstance(cell, int | float)]
        is_in_reach = not sizes or value <= max(100, 2 * max(sizes))
        # A band of 18 to 29 has its edge at 30, and a threshold of 50% is written 0.5.
        spellings = {value, value + 1, value - 1, value / 100}
        return is_in_reach and not spellings.isdisjoint(self._settings)

    def _is_given(self, figure: Quantity) -> bool:
        """Return whether the figure is in the request, or is a year in the data."""
        if figure in self._asked:
            return True
        if not re.fullmatch(r"(?:19|20)\d\d", figure.written):
            return False
        year = re.compile(rf"(?<![\d.]){figure.written}(?!\d)".encode())
        return any(year.search(content) for content in self._folder.files.values())

    async def _hard_coded(self, figures: Sequence[Quantity], text: str) -> list[Quantity]:
        """Return the figures that vanish when the script's own numbers are replaced."""
        if not figures:
            return []
        wanted = self._printed_constants_behind(figures)
        spelled = [
            each for each in self._constants if each.role == "value" and each.value in wanted
        ]
        operands = made_up_operands(self._code, self._constants, self._request, text)
        made_up = await run_in_thread(lambda: list(operands))
        gone: set[Decimal] = set()
        if spelled:
            gone = await self._values_lost_by(replace_constants(self._code, spelled))
            gone &= {each.value for each in spelled}
        if made_up:
            gone |= await self._values_lost_by(replace_constants(self._code, made_up))
        return self._not_given_by(figures, self._values.keys() - gone)

    async def _random(self, figures: Sequence[Quantity], text: str) -> list[Quantity]:
        """Return the figures that rest on random numbers, unless the reader is told of those."""
        other = replace_random_draws(self._code)
        if other is None or not figures or mentions_simulation(self._request, text):
            return []
        return self._not_given_by(figures, self._values.keys() - await self._values_lost_by(other))

    async def _values_lost_by(self, code: str) -> set[Decimal]:
        """Return the values that this variant of the script fails to print, if it runs."""
        output = await self._run(code, self._folder.files)
        return set() if output is None else self._values.keys() - _values_in(output).keys()

    async def _unmoved(self, figures: Sequence[Quantity]) -> list[Quantity]:
        """Return the figures that are printed as often under every alteration of the data."""
        moved: set[Decimal] = set()
        fixed = list(figures)
        altered = altered_folders(self._folder, self._settings, find_strings(self._code))
        was_altered = False
        while fixed:
            files = await run_in_thread(next, altered, None)
            if not files:
                break
            was_altered = True
            output = await self._run(self._code, files)
            if output is not None:
                moved.update(self._values - _values_in(output))
                fixed = self._not_given_by(fixed, moved)
        if fixed:
            self.untested_files = await self._unalterable_inputs()
        return fixed if was_altered and not self.untested_files else []

    async def _unalterable_inputs(self) -> list[str]:
        """Return the files that the script needs, and that there is no way to alter."""
        names = unalterable_files(self._folder)
        emptied = self._folder.files | dict.fromkeys(names, b"")
        return names if names and await self._run(self._code, emptied) != self._output else []

    async def _output_depends_on_data(self) -> bool:
        """Test an answer that has no figure of its own, such as the name of the best region."""
        if not self._folder.tables:
            return True
        return await self._run(self._code, self._folder.with_empty_tables) != self._output

    def _printed_constants_behind(self, figures: Sequence[Quantity]) -> set[Decimal]:
        """Return the script's own numbers that it prints, and that a figure could stand for."""
        written = {each.value for each in self._constants} & self._values.keys()
        return {
            value for value in written if len(self._not_given_by(figures, {value})) < len(figures)
        }

    def _not_given_by(
        self, figures: Sequence[Quantity], values: Collection[Decimal]
    ) -> list[Quantity]:
        """Return the figures that the output fails to give when only these values count."""
        evidence = Evidence(computed=True)
        evidence.add(self._output, lambda quantity: quantity.numeral.value in values)
        return [each for each in figures if each not in evidence]


def _values_in(output: str) -> Counter[Decimal]:
    return Counter(each.numeral.value for each in find_source_quantities(output))


def _format_figures(figures: Sequence[Quantity]) -> str:
    return ", ".join(list(dict.fromkeys(figure.written for figure in figures))[:8])
