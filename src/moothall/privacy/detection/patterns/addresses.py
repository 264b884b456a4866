"""Find postal addresses: a street with a number, and the town and postcode that follow it."""

from collections.abc import Iterator

import regex

from moothall.privacy.detection.matching import Span, any_of, match_at_cues, normalize

_WORD = r"\p{Lu}[\p{L}'’-]{0,30}(?!\p{L})"
_LINK = any_of("de del della dei di da do das dos du des la las le les los el van der den am an im")
_WORDS = rf"(?:(?:St|Mt|Dr)\. )?{_WORD}(?:[ ](?:(?:{_LINK}|upon|on) ){{0,2}}{_WORD}){{0,3}}"
_NUMBER = r"\d{1,5}(?:[A-Za-z]| [A-Z](?=,))?(?:[-/]\d{1,4}[A-Za-z]?)?(?![\w%]|[.:]\d)"
_BREAK = r"(?:,? {1,2}|,? ?\r?\n\n? {0,8})"
_STOP = r"(?:, {1,2}|,? ?\r?\n\n? {0,8})"
_UNITS = any_of(
    """apartment apt flat suite ste unit floor studio room house h\\.no piso puerta piano
    appartamento apto appartement étage wohnung"""
)
_UNIT = rf"(?:(?i:{_UNITS})\.? #?|#)(?:\d{{1,5}}[A-Za-z]?|[A-Z]\d{{0,3}})\b"

_STREETS = any_of(
    """street st road rd lane ln avenue ave drive boulevard blvd terrace crescent parkway pkwy
    highway hwy mews marg nagar chowk"""
)
_ALSO_STREETS = any_of(
    """way close court ct place pl square sq gardens grove hill row walk circle cir trail alley dr
    park green rise view loop plaza quay wharf parade heights broadway path"""
)
"""Ordinary words, unless they begin with a capital."""
_ENDINGS = any_of(
    r"""straße strasse str\. weg platz allee gasse damm ufer straat laan gracht plein kade
    singel dreef steeg gatan vägen gränd torget gade vej veien vegen gata katu"""
)
_BEGINNINGS = any_of(
    r"""rue avenue av\. avda\. boulevard bd chemin impasse allée quai calle c/ c\. avenida paseo
    plaza camino carrer ronda pasaje via viale piazza corso vicolo strada borgo contrada rua rodovia
    travessa praça alameda estrada ul\. ulica al\. aleja plac ул\. улица проспект"""
)
_PLACE = rf"(?:{_LINK} ){{0,2}}(?:[dl]['’])?{_WORDS}"

_BRITISH = r"[A-PR-UWYZ][A-HK-Y]?\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}"
_CANADIAN = r"[A-CEGHJ-NPR-TVXY]\d[A-Z] ?\d[A-Z]\d"
_STATE_AND_ZIP = r"(?:[A-Z]{2},? \d{5}(?:-\d{4})?|(?:NSW|VIC|QLD|WA|SA|TAS|ACT|NT),? \d{4})"
_POSTCODE = rf"(?:{_BRITISH}|{_CANADIAN}|{_STATE_AND_ZIP})\b"
_CODE = r"(?:\d{4} ?[A-Z]{2}|\d{5}-?\d{3}|\d{4}-\d{3}|\d\d-\d{3}|\d{3} \d\d|(?:[A-Z]-)?\d{4,6})\b"
_SURE_CODE = r"(?:\d{4} ?[A-Z]{2}|\d{5}-\d{3}|\d{5,6})\b"
"""Not a year."""
_TO_POSTCODE = rf"(?:{_BREAK}{_WORDS}){{0,3}}{_BREAK}"
_PROVINCE = r"(?: \([A-Z]{2}\)| ?[/-] ?[A-Z]{2}\b)?"
_TOWN = (
    rf"(?:{_BREAK}{_UNIT})?(?:{_TO_POSTCODE}{_POSTCODE}"
    rf"|(?:{_STOP}{_WORDS})?{_BREAK}{_CODE}{_BREAK}{_WORDS}{_PROVINCE}"
    rf"|(?:{_BREAK}{_WORDS}){{1,3}}(?:,? |-){_CODE}|, {_WORDS}(?=[.,;)\n]|$))?"
)
_SURE_TOWN = (
    rf"(?:{_BREAK}{_UNIT})?"
    rf"(?:{_STOP}{_SURE_CODE}{_BREAK}\p{{Lu}}"
    rf"|{_STOP}{_WORDS}(?:,? |-){_SURE_CODE}(?! \p{{Ll}}+s\b))"
)
"""What shows that a name with a number before it is a street, in any language."""

# Each form is tried where a number stands, and looks behind for what comes before the number.
_NUMBER_FIRST = (
    rf"{_NUMBER},? (?:[NSEW]{{1,2}}\.? )?(?:(?:{_WORD}|\d{{1,3}}(?:st|nd|rd|th)|St\.) ){{1,4}}"
    rf"(?:(?i:{_STREETS})|(?=\p{{Lu}})(?<!\b(?:19|20)\d\d [^\d\n]{{1,60}})(?i:{_ALSO_STREETS}))"
    r"\b(?:\.(?=,))?(?: [NS][EW]\b)?",
    rf"{_NUMBER} (?:\p{{Ll}}{{3,20}}(?<!the|mile|way|lane) ){{1,2}}(?:street|road|lane|avenue)\b",
    rf"{_NUMBER}(?: bis| ter)?,? (?i:{_BEGINNINGS}|place)(?<!via) {_PLACE}",
    rf"{_NUMBER}{_BREAK}{_WORDS}(?: \p{{Ll}}{{3,12}})?"
    rf"(?=(?:{_BREAK}{_UNIT})?{_TO_POSTCODE}{_POSTCODE}|{_SURE_TOWN})",
)
_NUMBER_LAST = (
    rf"\p{{Lu}}[\p{{L}}.-]{{1,40}}(?i:{_ENDINGS})",
    rf"{_WORD} (?=\p{{Lu}})(?i:{_ENDINGS})",
    rf"(?!via )(?i:{_BEGINNINGS}) {_PLACE},?(?: n[º°o]\.?)?",
    rf"{_WORDS},?(?= {_NUMBER}{_SURE_TOWN})",
    r"(?i:P\.? ?O\.? Box|Postfach|Postbus)",
)
_STREET = regex.compile(
    rf"(?:(?<=(?P<before>\b(?:{_UNIT}{_BREAK}|(?i:{_UNITS})\.? ))?)(?:{'|'.join(_NUMBER_FIRST)})"
    rf"|(?<=(?P<before>\b(?:{'|'.join(_NUMBER_LAST)}) )){_NUMBER}){_TOWN}"
)
_NUMBERED = any_of("table figure chapter section page step item version part year in since by")
_STREET_NUMBER = regex.compile(
    rf"(?<![\w.,:/$£€-])\d(?<!\b(?=\p{{Lu}})(?i:{_NUMBERED}) \d)"
    r"(?:(?=[\w/-]{0,9},?\s{1,2}[\p{L}\d])|(?<=[\p{L}.,] \d))"
)
_LONE_POSTCODE = regex.compile(
    rf"\b(?:{_BRITISH}|{_CANADIAN}|(?<=(?P<before>\b{_WORDS}, )){_STATE_AND_ZIP})\b"
)
_CUES = ("addres", "adres", "anschrift", "live", "living", "resid", "postcode", "postal", "zip")
_ANNOUNCED = regex.compile(
    r"(?i:(?<!(?:ip|mac|mail|web|memory|server|wallet) )"
    r"(?:add?ress?e?|anschrift)(?:\**:\**| is| ist| est)|(?:lives?|living|resid\w{1,3}) at) {1,9}"
    rf"(?P<value>(?:{_NUMBER},? {_WORDS}(?: \p{{Ll}}{{3,12}}(?=,))?|{_WORDS},? {_NUMBER}){_TOWN})"
    r"|(?i:postcode|postal code|zip code|zip(?=:))(?:\**:\**| is)? {1,9}"
    rf"(?P<value>\d{{4,6}}(?:-\d{{3,4}}| ?[A-Z]{{2}})?\b|(?i:{_BRITISH}))"
)


def find_addresses(text: str) -> Iterator[Span]:
    text = normalize(text)
    streets = (_STREET.match(text, number.start()) for number in _STREET_NUMBER.finditer(text))
    for match in (*filter(None, streets), *_LONE_POSTCODE.finditer(text)):
        yield match.start("before" if match["before"] else 0), match.end()
    yield from (match.span("value") for match in match_at_cues(_CUES, _ANNOUNCED, text))
