"""Find national identity numbers, by their form and check digits or by the words before them."""

from collections.abc import Iterator
from importlib import import_module

import regex

from moothall.privacy.detection.matching import Span, any_of, match_at_cues, normalize

IDENTITY_WORDS = """
    ssn social~security social~insurance national~insurance nino ni~number ni~no national~id
    national~identity national~identification national~number identity~card identity~number id~card
    passport tax~id tax~identification tax~number tax~file taxpayer~id itin nhs~number nhs~no
    driver'?s?~licen[cs]e driving~licen[cs]e aadhaar aadhar pan~card pan~number nric medicare~number
    personalausweis ausweisnummer reisepass passnummer steuer~id steueridentifikationsnummer
    sozialversicherungsnummer ahv sécurité~sociale securite~sociale passeport dni nif curp pasaporte
    cpf codice~fiscale passaporto bsn burgerservicenummer pesel personnummer fødselsnummer cpr
    henkilötunnus снилс паспорт 身份证
"""
_ABBREVIATIONS = "SIN TIN TFN NIE NIR NI PAN PPS RUT"
"""Ordinary words, unless they are in capitals."""
_CUES = sorted(
    {regex.split(r"\W", word.lower())[0][:6] for word in (IDENTITY_WORDS + _ABBREVIATIONS).split()}
)
_ANNOUNCED = regex.compile(
    rf"(?<![A-Za-z])(?:(?i:{any_of(IDENTITY_WORDS)})|{any_of(_ABBREVIATIONS)})(?![a-z])"
    r"(?:(?![.!?] \p{Lu}\p{Ll})[^\d\n,;$€£\0]){0,30}?(?<![A-Za-z\d])"
    r"(?P<number>(?:[A-Z]{1,2} (?<!(?:NO|ID|IS) ))?[A-Z]{0,6}\d[A-Z\d]{0,19}"
    r"(?:[ ./+-][A-Z]?\d[A-Z\d]{0,11}){0,7}(?:[ -][A-HJ-Z]\b)?)(?![a-z])"
)
_DATE = regex.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d{4}-\d{4}")

_FORMS = {
    "us.ssn": r"\d{3}-\d\d-\d{4}",
    "gb.nino": r"[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]",
    "br.cpf": r"\d{3}\.\d{3}\.\d{3}-\d\d",
    "ca.sin": r"\d{3}-\d{3}-\d{3}",
    "ch.ssn": r"756\.\d{4}\.\d{4}\.\d\d",
    "cl.rut": r"\d\d?\.\d{3}\.\d{3}-[\dK]",
    "cn.ric": r"\d{6}(?:19|20)\d{9}[\dX]",
    "be.nn": r"\d\d\.\d\d\.\d\d-\d{3}\.\d\d",
    "es.dni": r"\d{8}-?[A-Z]",
    "es.nie": r"[XYZ]-?\d{7}-?[A-Z]",
    "fi.hetu": r"\d{6}[-+A]\d{3}[\dA-Y]",
    "fr.nir": r"[12] ?\d\d ?[01]\d ?\d[\dAB] ?\d{3} ?\d{3} ?\d\d",
    "in_.aadhaar": r"[2-9]\d{3} \d{4} \d{4}(?! \d)(?<!\d .{14})",
    "in_.pan": r"[A-Z]{3}P[A-Z]\d{4}[A-Z]",
    "it.codicefiscale": r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",
    "kr.rrn": r"\d{6}-[1-4]\d{6}",
    "mx.curp": r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d",
    "se.personnummer": r"(?:19|20)?\d{6}[-+]\d{4}",
}
"""The forms that are unlike other numbers, by the module of python-stdnum that checks them."""
_UNCHECKED = ("us.ssn", "gb.nino")
"""These have no check digit."""
_SCHEMES = list(_FORMS)
_FORMED = regex.compile(
    r"(?<![A-Za-z\d]|[A-Za-z\d][-.](?=\d)(?<=[\dA-Z].))(?=[A-Z\d][A-Z\d .+-]{8})"
    rf"(?:{'|'.join(f'({form})' for form in _FORMS.values())})(?![A-Za-z\d]|[-.]\d)"
)


def find_identity_numbers(text: str) -> Iterator[Span]:
    text = normalize(text)
    for match in match_at_cues(_CUES, _ANNOUNCED, text):
        if sum(map(str.isdigit, match["number"])) >= 5 and not _DATE.fullmatch(match["number"]):
            yield match.span("number")
    for match in _FORMED.finditer(text):
        scheme = _SCHEMES[(match.lastindex or 0) - 1]
        if scheme in _UNCHECKED or import_module(f"stdnum.{scheme}").is_valid(match[0]):
            yield match.span()
