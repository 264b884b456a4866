"""What can be checked in a cover letter without a model. The critic judges what is doubtful."""

import re
import unicodedata

from moothall import Draft, Verdict

CLICHES = ("synergy", "go-getter", "think outside the box", "rockstar", "results-driven")
DEGREES = {
    "bachelor's degree": r"\bbachelor|\bB\.?(?:Sc|S|A|Eng)\b",
    "master's degree": r"\bmaster(?:'?s| of)\b|\bM\.?(?:Sc|Eng|BA)\b|\bM\.[AS]\b",
    "doctorate": r"\bdoctora|\bPh\.?D\b",
}
REQUEST = re.compile(
    r"(?:^|[,:] |\b(?:please|must|should) )(?P<ban>(?:do not|don't|not|never) |(?=avoid))?"
    r"(?:mention|include|quote|cite|use|start|begin|open|avoid)\b(?P<what>.*)",
    re.IGNORECASE,
)
WORDING = re.compile(r"\"([^\"]{2,60})\"|(?<!\w)'([^']{2,60})'(?!\w)|\b([A-Z]{2,}-\d+)\b")
LETTER = re.compile(
    r"(?P<head>.*?)^(?:Dear|Hello|To) (?P<to>[^\n]*)(?P<body>.*)"
    r"^[\w ]{0,12}(?:sincerely|regards|faithfully|wishes|truly|best|thank you),?[ ]*\n"
    r"\s*(?P<name>[^\n]+)(?P<foot>.*)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


def special_instructions(draft: Draft) -> bool | Verdict:
    """The quoted words and reference numbers that the posting tells applicants to use, or not."""
    letter, posting = _plain(draft.text).casefold(), _plain(draft.inputs["posting"])
    for sentence in re.split(r"(?<=[.!?])\s+|\n\s*(?:\n|[-*•])\s*", posting):
        request = REQUEST.search(" ".join(sentence.split()))
        if request is None or "subject" in sentence.casefold():
            continue
        for words in ("".join(found).strip(" .,") for found in WORDING.findall(request["what"])):
            if request["ban"] is not None and words.casefold() in letter:
                return Verdict("reject", f'The posting bans the words "{words}". Remove them.')
            if request["ban"] is None and words.casefold() not in letter:
                return Verdict("reject", f'Add one sentence that says "{words}". Keep the rest.')
    return True


def structure(draft: Draft) -> bool | Verdict:
    """A greeting, paragraphs and a signature. There may be addresses, but no chatter."""
    if not (letter := LETTER.fullmatch(draft.text)):
        return Verdict("reject", 'Begin with "Dear", and end with "Sincerely," above a name.')
    around = f"{letter['head']}\n{letter['foot']}".splitlines()
    if any(len(line.split()) > 12 or re.search(r":$|^I ", line) for line in around):
        return Verdict("reject", "Give the letter alone, with no remarks before or after it.")
    paragraphs = [part for part in re.split(r"\n\s*\n", letter["body"]) if len(part.split()) > 12]
    if not 2 <= len(paragraphs) <= 5 or len(draft.text.split()) > 400:
        return Verdict("reject", "Write two to five paragraphs, and at most 400 words.")
    return True


def voice(draft: Draft) -> bool | Verdict:
    if gap := re.search(r"\[[^\]\n]+\]", draft.text):
        return Verdict("reject", f"Replace the placeholder {gap[0]} with what the CV says.")
    if not re.search(r"\bI\b", draft.text):
        return Verdict("reject", "Write as the applicant, in the first person.")
    if worn := [cliche for cliche in CLICHES if cliche in draft.text.casefold()]:
        return Verdict("reject", f'Say something specific in place of "{worn[0]}".')
    return True


def faithfulness(draft: Draft) -> bool | Verdict:
    """The signature, the addressee, figures and degrees all have a source."""
    cv, posting = _plain(draft.inputs["cv"]), _plain(draft.inputs["posting"])
    if not (letter := LETTER.fullmatch(_plain(draft.text))):
        return Verdict("reject", "This is not a letter.")
    if not _is_in(letter["name"], cv):
        return Verdict("reject", "Sign with the applicant's name, as it stands in the CV.")
    titled = re.search(r"\b(?:Mr|Mrs|Ms|Mx|Dr)\b\.? (.+)", letter["to"])
    if titled and not _is_in(titled[1], posting):
        return Verdict("reject", 'The posting names no such person. Write "Dear hiring team,".')
    own, years = _figures(cv), [int(year) for year in re.findall(r"\b(?:19|20)\d\d\b", cv)]
    for figure, noun in re.findall(r"(\d+(?:[.,]\d+)*)(\W{0,2}\w*)", letter["body"]):
        career = "year" in noun and years and figure.isdigit() and int(figure) <= _span(years)
        quoted = f"{figure}{noun}" in posting or f"-{figure}" in posting
        if not (_figures(figure) <= own or career or quoted):
            return Verdict("reject", f"The figure {figure} is not in the CV. Remove it.")
    for degree, pattern in DEGREES.items():
        if re.search(pattern, letter["body"], re.I) and not re.search(pattern, cv, re.I):
            return Verdict("reject", f"The CV names no {degree}. Remove it.")
    return True


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(str.maketrans("“”‘’", "\"\"''"))


def _is_in(name: str, text: str) -> bool:
    """Whatever the spacing, since headings are often s p a c e d out."""
    letters = "".join(text.casefold().split())
    return all(word in letters for word in re.findall(r"\w+", name.casefold()))


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in re.findall(r"\d+(?:[.,]\d+)*", text)}


def _span(years: list[int]) -> int:
    return max(years) - min(years)
