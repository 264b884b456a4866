"""Find dates that the words around them show to be dates of birth."""

from collections.abc import Iterator
from functools import cache

import regex

from moothall.privacy.detection.matching import Span, any_of, match_at_cues, normalize

_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "sv", "da", "nb", "ru")
_BORN = r"""
    born birth birthday birthdate bday dob d\.o\.b\.? geboren geb\. geburtsdatum geburtstag né née
    naissance nacido nacida nací nació nacimiento nato nata nascita nascido nascida nasceu
    nascimento geboortedatum urodzony urodzona urodzenia född født födelsedatum fødselsdato
    родился родилась рождения
"""
_CUES = sorted({word.replace("\\", "")[:4] for word in _BORN.split()})
_AFTERWARDS = regex.compile(
    r"(?i)(?<=(?P<date>\d[^\n]{5,24}?) (?:is |was |\()(?:\w{1,20}(?:'s)? )?(?:date of )?)"
    r"(?:birth|dob\b|geboren)|(?<=(?P<date>\d[^\n]{5,40}) )geboren"
)


def find_birth_dates(text: str) -> Iterator[Span]:
    text = normalize(text)
    for match in match_at_cues(_CUES, _announced(), text):
        yield match.span("date")
    for match in match_at_cues(("birth", "dob", "geboren"), _AFTERWARDS, text):
        before = _date().finditer(text, max(match.start() - 60, 0), match.end("date"))
        yield from [date.span() for date in before][-1:]
    if "(" in text:
        yield from (match.span("date") for match in _lifetime().finditer(text))


@cache
def _date() -> regex.Pattern[str]:
    from babel.dates import get_month_names

    names = {
        name.rstrip(".").lower()
        for language in _LANGUAGES
        for width in ("wide", "abbreviated")
        for name in get_month_names(width, locale=language).values()
    }
    month = rf"{any_of(' '.join(sorted(names)))}(?!\p{{L}})\.?"
    day = r"[0-3]?\d(?:st|nd|rd|th|er|º|\.)?"
    year = r"(?:1[0-9]|20)\d\d"
    forms = (
        rf"{year}[-/.][01]?\d[-/.][0-3]?\d",
        r"[0-3]?\d[-/.] ?[0-3]?\d[-/.] ?(?:\d{4}|\d\d)",
        rf"{day}[ /-]?(?:of |de )?{month}(?:,?[ /-]{{0,2}}(?:de )?{year}|[ /-]'?\d\d)?",
        rf"{month} (?:the )?{day}(?:,? {{1,2}}{year})?",
        r"(?:19|20)\d\d[01]\d[0-3]\d",
    )
    return regex.compile(rf"(?i:(?<![\p{{L}}\d])(?:{'|'.join(forms)})(?<!\.)(?!\d))")


@cache
def _announced() -> regex.Pattern[str]:
    """Match a date after a word for birth.

    A place or a name may come between, as in "born in Leeds on", but no other event.
    """
    between = r"(?:(?!died|[.!?] \p{Lu}|\n\n)[^\d;\0]){0,50}?"
    return regex.compile(
        rf"(?<!\p{{L}}(?=\p{{Ll}}))(?i:{any_of(_BORN)})(?!\p{{Ll}})"
        rf"{between}(?P<date>{_date().pattern})"
    )


@cache
def _lifetime() -> regex.Pattern[str]:
    """Match the first date in "Ann Lee (2 May 1932 - 21 May 1987)" and in "(b. 2 May 1932)"."""
    date = _date().pattern
    return regex.compile(
        rf"\( ?(?:(?:b\.|\*) ?(?P<date>{date})|(?:[^()\n]{{1,80}}; )?(?P<date>{date})"
        rf"(?<=(?P<born>\d{{4}})) ?(?:,[^()\d]{{1,60}})?- ?{date}(?<=\d{{4}})(?<!(?P=born)))"
    )
