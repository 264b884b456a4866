"""Find phone numbers, with the phonenumbers library."""

import locale
import re
from collections.abc import Iterator
from functools import cache

from moothall.privacy.detection.matching import Span, normalize

_DIALLED = re.compile(r"(?<![A-Za-z\d+])[+(]{0,2}\d[\d ()./-]{5,200}\d(?:x\d{1,6})?(?![A-Za-z\d])")
_AMERICAN = re.compile(r"(?:\(\d{3}\) ?|\d{3}[-. ])\d{3}[-. ]\d{4}")


def find_phones(text: str, region: str | None = None) -> Iterator[Span]:
    """Find numbers in international form, or in that of the US and of one more region.

    That is `region`, or else the one of this machine's locale.
    """
    from phonenumbers import Leniency, PhoneNumberMatcher

    here = (locale.getlocale()[0] or "").partition("_")[2][:2].upper()
    for digits in _DIALLED.finditer(normalize(text)):
        if sum(map(str.isdigit, digits[0])) < 7 or re.fullmatch(r"\d+\.\d+", digits[0]):
            continue
        if _AMERICAN.fullmatch(digits[0]):
            yield digits.span()
            continue
        for country in {region or here or "US", "US"}:
            if not _may_be_phone(digits[0], country):
                continue
            for found in PhoneNumberMatcher(digits[0], country, Leniency.POSSIBLE):
                if _is_phone(found.raw_string, found.number):
                    yield digits.start() + found.start, digits.start() + found.end


def _may_be_phone(written: str, country: str) -> bool:
    """Rule out a table's dates and serial numbers, far more quickly than the matcher would."""
    if "+" in written or written.startswith(("00", "011")):
        return True
    if re.fullmatch(r"\d{4}-\d\d-\d\d(?: \d\d)?", written):
        return False
    national = _national_numbers(country)
    digits = re.sub(r"\D", "", written)
    if digits == written and digits.isascii():  # the country's code or prefix may come first
        return any(national.fullmatch(digits, start) for start in range(5))
    return not digits.isascii() or bool(national.search(digits) or _AMERICAN.search(written))


@cache
def _national_numbers(country: str) -> re.Pattern[str]:
    """Return a pattern for the numbers of all regions that share the country's calling code."""
    from phonenumbers import PhoneMetadata, country_code_for_region, region_codes_for_country_code

    regions = region_codes_for_country_code(country_code_for_region(country))
    plans = filter(None, map(PhoneMetadata.metadata_for_region, regions))
    forms = (plan.general_desc.national_number_pattern for plan in plans if plan.general_desc)
    return re.compile("|".join(f"(?:{form})" for form in forms))


def _is_phone(written: str, number: object) -> bool:
    from phonenumbers import PhoneNumber, is_valid_number

    assert isinstance(number, PhoneNumber)
    if "+" in written or _AMERICAN.search(written):
        return True
    return not re.fullmatch(r"\d+\.\d+|\d{4}-\d\d-\d\d.*", written) and is_valid_number(number)
