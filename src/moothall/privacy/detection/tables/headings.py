"""Classify a column's heading, or a key in data, by what it says of the values under it."""

from functools import lru_cache

import regex

from moothall.privacy.detection.matching import any_of, word_set
from moothall.privacy.detection.patterns.identity_numbers import IDENTITY_WORDS
from moothall.privacy.detection.patterns.passwords import PASSWORD_WORDS

MAX_HEADING_LENGTH = 80
ANY_NAME = "any name"
"""A name of people or of things. The values must tell which."""
THING = "thing"
"""Not sensitive, but a sign that the table is not about people."""

_PEOPLE = """
    customer client employee patient person contact student pupil member manager owner author guest
    holder cardholder applicant candidate recipient sender doctor physician teacher parent guardian
    spouse mother father child tenant passenger driver buyer seller assignee reviewer staff payee
    beneficiary kin kunde mitarbeiter
"""
_THINGS = """
    product item file company business brand city country state region county place street host
    domain table column field tool function model project team department school course category
    plan event store shop vendor supplier organi[sz]ation org bank app service test job task
    class type package sheet branch campaign device server
"""
_MEANINGS = {
    "password": rf"{any_of(PASSWORD_WORDS)}(?: hash)?|^pin|(?:security|secret) answer",
    "pass": "^(?:user )?pass",
    "key": any_of(
        """secret secret~key api~key api~token access~key access~token auth~token refresh~token
        session~token bearer~token private~key priv~key auth~key service~key account~key db~key
        database~key client~key secret~key~base"""
    ),
    "email": any_of("e~mail e~mail~address e~mail~adresse courriel correo"),
    "phone": any_of(
        """phone telephone tel mobile cell~phone fax telefon telefonnummer handy téléphone teléfono
        telefono telefone telefoon телефон 电话"""
    ),
    "card": any_of("credit~card debit~card card~number card~no cc~number cc~num cvv cvc"),
    "bank": any_of(
        "iban bank~account account~number account~no sort~code routing~number kontonummer"
    ),
    "id": rf"{any_of(IDENTITY_WORDS)}|^{any_of('sin tin tfn nie nir ni pan pps rut')}",
    "birth": any_of(
        """dob d~o~b birth~date date~of~birth birthday born born~on geburtsdatum geburtstag geboren
        date~de~naissance fecha~de~nacimiento fecha~nacimiento data~di~nascita data~de~nascimento
        geboortedatum data~urodzenia födelsedatum дата~рождения 出生日期 生年月日"""
    ),
    "address": any_of(
        """address addr street street~name address~line post~code postal~code zip zip~code adresse
        anschrift straße strasse plz postleitzahl rue code~postal dirección direccion domicilio
        código~postal indirizzo endereço endereco morada cep adres straat адрес 地址 住所"""
    ),
    "sensitive": any_of(
        """diagnosis diagnoses medical~condition medical~history health~condition medication
        allergy allergies disability religion ethnicity sexual~orientation criminal~record
        political~affiliation union~membership diagnose"""
    ),
    "name": rf"{any_of('first last given family middle maiden sur fore nick f l')} ?name|"
    + any_of(
        """vorname nachname familienname prénom prenom nom~de~famille apellidos? cognome sobrenome
        voornaam achternaam imię nazwisko förnamn efternamn фамилия фио 姓名 氏名"""
    )
    + rf"|(?:full|legal|{any_of(_PEOPLE)})(?: s)? ?name|name of {any_of(_PEOPLE)}",
    THING: rf"{any_of(_THINGS)} ?name|^{any_of('sku price stock quantity qty brand version')}",
    ANY_NAME: rf"name|username|^{any_of(_PEOPLE + 'nom nombre nome naam namn имя')}|ed by",
}
"""A heading means what its last words do: `billing_address`, but not `address_verified`."""
_HEADINGS = {
    meaning: regex.compile(
        rf"(?:(?<!\w)|(?=ed by))(?:{words})s?"
        r"(?: ?(?:number|no|nr|num|code|id|\d\d?|home|work|value|plain|text))?$"
    )
    for meaning, words in _MEANINGS.items()
}
_NO_PLACE = regex.compile(r"\b(?:ip|ipv\d|mac|web|server|memory|wallet|remote|host|bind) ?addr")
_QUESTIONS = word_set("has is have use uses show require requires needs same num count total n")


@lru_cache(4096)
def classify_heading(heading: str) -> str | None:
    """Return the heading's meaning, such as "email" or "birth", or None if it has none here."""
    if len(heading) > MAX_HEADING_LENGTH:
        return None
    bare = regex.sub(r"\(.*\)|\[.*\]", " ", heading)
    spaced = regex.sub(r"(?<=\p{Ll})(?=\p{Lu})", " ", bare).lower()
    words = regex.findall(r"[\p{L}\p{M}]+|\d+", spaced)
    said = " ".join(words)
    if not words or words[0] in _QUESTIONS or _NO_PLACE.search(said):
        return None
    return next((meaning for meaning, pattern in _HEADINGS.items() if pattern.search(said)), None)


def may_be_sensitive(heading: str) -> bool:
    """Whether the values under the heading may be sensitive."""
    return classify_heading(heading) not in (None, THING)
