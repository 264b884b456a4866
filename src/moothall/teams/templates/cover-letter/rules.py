"""What can be checked in a cover letter without a model. The critic judges the rest."""

import re

from moothall import Draft, Verdict

CLICHES = ("synergy", "go-getter", "think outside the box", "rockstar", "results-driven")
DEGREES = r"\b(?:bachelor|master'?s|doctorate|ph\.?d|mba|b\.?sc|m\.?sc)\b"
DEMAND = re.compile(
    r"\b(?:mention|include|quote|cite|use|start|begin|open)\b[^.\n\"“]{0,60}?"
    r"(?:[\"“]([^\"”\n]{2,60})[\"”]|\b(?-i:([A-Z]{2,}-\d+))\b)",
    re.IGNORECASE,
)
LETTER = re.compile(
    r"(?P<head>.*?)^(?:Dear|Hello|To) (?P<to>[^\n]*)(?P<body>.*)"
    r"^[\w ]{0,12}(?:sincerely|regards|faithfully),?\s+(?P<name>[^\n]+)(?P<foot>.*)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


def special_instructions(draft: Draft) -> bool | Verdict:
    """The words in quotes, and the reference numbers, that the posting tells applicants to use."""
    demands = DEMAND.findall(" ".join(draft.inputs["posting"].split()))
    for wanted in ((words or number).strip(" .,") for words, number in demands):
        if wanted.casefold() not in draft.text.casefold():
            return Verdict("reject", f'The posting asks for the words "{wanted}". Add them.')
    return True


def structure(draft: Draft) -> bool | Verdict:
    """A greeting, paragraphs and a signature. Around them there may be addresses, but no chatter."""
    if not (letter := LETTER.fullmatch(draft.text)):
        return Verdict("reject", 'Begin with "Dear", and end with "Sincerely," and a name.')
    around = f"{letter['head']}\n{letter['foot']}".splitlines()
    if any(len(line.split()) > 8 or re.search(r":$|^I ", line) for line in around):
        return Verdict("reject", "Give the letter alone, with no remarks before or after it.")
    paragraphs = [part for part in re.split(r"\n\s*\n", letter["body"]) if len(part.split()) > 12]
    if not 2 <= len(paragraphs) <= 5 or len(draft.text.split()) > 400:
        return Verdict("reject", "Write two to five paragraphs, and at most 400 words.")
    return True


def voice(draft: Draft) -> bool | Verdict:
    if gap := re.search(r"\[[^\]\n]+\]", draft.text):
        return Verdict("reject", f"Fill in or remove the placeholder {gap[0]}.")
    if not re.search(r"\bI\b", draft.text):
        return Verdict("reject", "Write in the first person.")
    if worn := [cliche for cliche in CLICHES if cliche in draft.text.casefold()]:
        return Verdict("reject", f'Say something specific in place of "{worn[0]}".')
    return True


def faithfulness(draft: Draft) -> bool | Verdict:
    """Names and figures come from the CV or the posting, and degrees from the CV."""
    cv, sources = draft.inputs["cv"], " ".join(draft.inputs.values())
    if letter := LETTER.fullmatch(draft.text):
        if not _words(letter["name"]) <= _words(cv):
            return Verdict("reject", f"Sign with the name in the CV: {cv.splitlines()[0]}")
        titled = re.search(r"\b(?:Mr|Mrs|Ms|Mx|Dr)\b\.? (.+)", letter["to"])
        if titled and not _words(titled[1]) <= _words(draft.inputs["posting"]):
            return Verdict("reject", 'The posting names no such person. Write "Dear hiring team,".')
    if invented := _figures(draft.text) - _figures(sources):
        return Verdict("reject", f"The figure {min(invented)} is not in the CV. Remove it.")
    if (degree := re.search(DEGREES, draft.text, re.I)) and not re.search(DEGREES, cv, re.I):
        return Verdict("reject", f'The CV names no "{degree[0]}". Remove it.')
    return True


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in re.findall(r"\d+(?:[.,]\d+)*", text)}
