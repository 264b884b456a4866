"""Measure what `redact: true` misses, and what it hides needlessly.

    python benchmarks/redaction_misses.py 2WIKI.jsonl GSM8K.jsonl HumanEval.jsonl [--development]

A value counts as hidden only if no letter or digit of it is left. Each text has a new finder, so
nothing is found from memory. `--development` takes the half of each data set, and the seed of the
invented values, on which the detectors were tuned, and prints what went wrong. Tune on no other.
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from faker import Faker

from moothall.privacy.detection.finder import Finder
from moothall.privacy.detection.kinds import parse_kinds

IS_DEVELOPMENT = "--development" in sys.argv
EACH = 100
PEOPLE = {"director", "father", "mother", "spouse", "child", "sibling", "composer"}
PLACES = {"place of birth", "place of death", "country", "country of citizenship"}

ENGLISH = {
    "name": ["Please send the refund to {}.", "{} called about her order.", "Thanks,\n{}"],
    "address": ["The parcel went to {} last week.", "Deliver to:\n{}\n"],
    "birth": ["He was born on {}.", "DOB {}, no allergies.", "Her date of birth is {}."],
    "id": ["My national ID number is {}.", "The form lists {} for the applicant."],
    "password": [
        "My password is {}.",
        "user: ann\npassword: {}",
        "I set the password to {} today.",
    ],
}
NAMED = {
    "de_DE": ["Bitte senden Sie die Rechnung an {}.", "{} hat gestern angerufen."],
    "fr_FR": ["Merci d'envoyer la facture à {}.", "{} a appelé hier."],
    "es_ES": ["Por favor, envíe la factura a {}.", "{} llamó ayer."],
    "ru_RU": ["Вчера звонил {}."],
    "zh_CN": ["请把发票寄给{}。"],
}
LOCALES = ("en_US", "en_GB", "en_IN", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR")
DATES = ("%Y-%m-%d", "%d/%m/%Y", "%d %B %Y", "%B %d, %Y", "%d.%m.%y", "%d %b %Y")

Trial = tuple[str, str, str]
"""What is measured, a text, and a value in it."""


def rows_of(path: str) -> list[dict]:
    lines = Path(path).read_text("utf-8").splitlines()
    return list(map(json.loads, lines[0 if IS_DEVELOPMENT else 1 :: 2]))


def wikipedia(rows: list[dict]) -> Iterator[Trial]:
    """The data set's facts say which strings are people, birthdays and places."""
    for row in rows:
        paragraphs = [" ".join(sentences) for _, sentences in row["context"]]
        for _, relation, value in row["evidences"]:
            text = next((paragraph for paragraph in paragraphs if value in paragraph), None)
            if text and relation in PEOPLE:
                yield "Wikipedia: names", text, value
            elif text and relation == "date of birth" and not value.isdigit():
                yield "Wikipedia: dates of birth", text, value
            elif text and relation in PLACES:
                yield "Wikipedia: places (needless)", text, value


def invented() -> Iterator[Trial]:
    for locale in dict.fromkeys((*LOCALES, *NAMED)):
        fake = Faker(locale)
        fake.seed_instance(0 if IS_DEVELOPMENT else 1)
        for _ in range(EACH):
            name = f"{fake.first_name()} {fake.last_name()}"
            if locale in NAMED:
                yield (
                    f"name, in {locale} text",
                    fake.random_element(NAMED[locale]).format(name),
                    name,
                )
            values = {"name": name, "address": fake.address(), "id": fake.ssn()}
            if locale == "en_US":
                values["birth"] = fake.date(fake.random_element(DATES))
                values["password"] = fake.random_element(("", " ", "-")).join(fake.words(2))
            for kind, value in values.items() if locale in LOCALES else ():
                text = fake.random_element(ENGLISH[kind]).format(value)
                yield f"{kind} of {locale}", text, value


def hidden_places(text: str) -> dict[int, str]:
    spans = Finder(parse_kinds(True)).find_spans(text)
    return {place: label for start, stop, label in spans for place in range(start, stop)}


def measure_values(trials: Iterator[Trial]) -> None:
    outcomes = defaultdict(list)
    for what, text, value in trials:
        hidden = hidden_places(text)
        start = text.index(value)
        shares = [start + n in hidden for n, character in enumerate(value) if character.isalnum()]
        outcomes[what].append((all(shares), any(shares)))
        if IS_DEVELOPMENT and all(shares) == ("needless" in what):
            left = "".join("█" if start + n in hidden else each for n, each in enumerate(value))
            print(f"  {what}: {left!r} {text[max(start - 30, 0) : start + len(value)]!r}")
    for what, each in sorted(outcomes.items()):
        whole, some = map(sum, zip(*each, strict=True))
        print(f"{what}: {whole} of {len(each)} hidden, and {some - whole} more in part")


def list_hidden(what: str, texts: list[str]) -> None:
    """For a reader to judge, since these sets do not mark their names."""
    spans = [(text, list(Finder(parse_kinds(True)).find_spans(text))) for text in texts]
    changed = sum(bool(found) for _, found in spans)
    words = sum(len(re.findall(r"\w+", text)) for text in texts)
    print(f"{what}: something is hidden in {changed} of {len(texts)} texts, of {words} words")
    values = {f"{label} {text[a:b]}" for text, found in spans for a, b, label in found}
    print(f"    {len(values)} values: {'; '.join(sorted(values))}")


def main() -> None:
    wiki, sums, code = map(rows_of, sys.argv[1:4])
    measure_values(wikipedia(wiki))
    measure_values(invented())
    list_hidden("GSM8K", [row["question"] for row in sums])
    list_hidden(
        "HumanEval", [row["prompt"] + row["canonical_solution"] + row["test"] for row in code]
    )


if __name__ == "__main__":
    main()
