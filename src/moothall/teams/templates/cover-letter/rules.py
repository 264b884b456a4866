"""The checks on a cover letter that need no model. The critic judges what is doubtful."""

import re
import unicodedata
from datetime import date

from moothall import Draft, Verdict
from moothall.evidence import Evidence, figures_in, occurs, quotations_in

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
REFERENCE = re.compile(r"\b[A-Z]{2,}-\d+\b")
PAST_WORK = re.compile(
    r"\bI(?:'ve| have)? (?:(?!am )\w+ )?(?:experience|\w+[^\We]ed|ran|led|built|kept|made|wrote)\b"
    r".*?(?=[.;!]|\b(?:which|that|you|your|can|will|would)\b|$)"
)
"""A claim of past work, up to where its sentence turns to the job that is on offer."""
LETTER = re.compile(
    r"(?P<head>.*?)^(?:Dear|Hello|To) (?P<to>[^\n]*)(?P<body>.*)"
    r"^[\w ]{0,12}(?:sincerely|regards|faithfully|wishes|truly|best|thank you),?[ ]*\n"
    r"\s*(?P<name>[^\n]+)(?P<foot>.*)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)


def special_instructions(draft: Draft) -> bool | Verdict:
    """Require the quoted words and references that the posting asks for, and none that it bans."""
    posting = _normalise(draft.inputs["posting"])
    for sentence in re.split(r"(?<=[.!?])\s+|\n\s*(?:\n|[-*•])\s*", posting):
        request = REQUEST.search(" ".join(sentence.split()))
        if request is None or "subject" in sentence.casefold():
            continue
        wordings = [*quotations_in(request["what"]), *REFERENCE.findall(request["what"])]
        for words in (wording.strip(" .,") for wording in wordings if len(wording) <= 60):
            is_used = occurs(words, draft.text)
            if request["ban"] is not None and is_used:
                return Verdict("reject", f'The posting bans the words "{words}". Remove them.')
            if request["ban"] is None and not is_used:
                return Verdict("reject", f'Add one sentence that says "{words}". Keep the rest.')
    return True


def structure(draft: Draft) -> bool | Verdict:
    """Require a greeting, a body and a signature. There may be addresses, but no chatter."""
    letter = LETTER.fullmatch(draft.text)
    if not letter:
        return Verdict("reject", 'Begin with "Dear", and end with "Sincerely," above a name.')
    around = f"{letter['head']}\n{letter['foot']}".splitlines()
    if any(len(line.split()) > 12 or re.search(r":$|^I ", line) for line in around):
        return Verdict("reject", "Give the letter alone, with no remarks before or after it.")
    # No number of paragraphs is required, since a model invents what fills another.
    if not 25 <= len(letter["body"].split()) <= 400:
        return Verdict("reject", "Write from 25 to 400 words between the greeting and the ending.")
    return True


def voice(draft: Draft) -> bool | Verdict:
    """Require the first person, with no placeholder or cliché."""
    if gap := re.search(r"\[[^\]\n]+\]", draft.text):
        return Verdict("reject", f"Replace the placeholder {gap[0]} with what the CV says.")
    if not re.search(r"\bI\b", draft.text):
        return Verdict("reject", "Write as the applicant, in the first person.")
    if cliches := [cliche for cliche in CLICHES if cliche in draft.text.casefold()]:
        return Verdict("reject", f'Say something specific in place of "{cliches[0]}".')
    return True


def faithfulness(draft: Draft) -> bool | Verdict:
    """Require a source for the signature, the addressee, and every figure, degree and duty."""
    cv = _normalise(draft.inputs["cv"])
    posting = _normalise(draft.inputs["posting"])
    letter = LETTER.fullmatch(_normalise(draft.text))
    if not letter:
        return Verdict("reject", "This is not a letter.")
    if not _is_in(letter["name"], cv):
        return Verdict("reject", "Sign with the applicant's name, as it stands in the CV.")
    titled = re.search(r"\b(?:Mr|Mrs|Ms|Mx|Dr)\b\.? (.+)", letter["to"])
    if titled and not _is_in(titled[1], posting):
        return Verdict("reject", 'The posting names no such person. Write "Dear hiring team,".')
    if invented := _invented_figure(letter["body"], cv, posting):
        return Verdict("reject", f"The figure {invented} is not in the CV. Remove it.")
    if borrowed := _borrowed_experience(letter["body"], cv, posting):
        return Verdict("reject", f'"{borrowed}" is from the posting, not the CV. Remove it.')
    for degree, pattern in DEGREES.items():
        if re.search(pattern, letter["body"], re.I) and not re.search(pattern, cv, re.I):
            return Verdict("reject", f"The CV names no {degree}. Remove it.")
    return True


def _normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(str.maketrans("“”‘’", "\"\"''"))


def _is_in(name: str, text: str) -> bool:
    """Ignore spacing, since a CV's headings are often s p a c e d out."""
    letters = "".join(text.casefold().split())
    return all(word in letters for word in re.findall(r"\w+", name.casefold()))


def _borrowed_experience(body: str, cv: str, posting: str) -> str | None:
    """Return the first claim of past work with several long words that only the posting has."""

    def stems(text: str) -> set[str]:
        return {word[:5] for word in re.findall(r"\b[a-z]{5,}", text)}

    only_posted = stems(posting) - stems(cv.casefold()) - stems("experience about their there")
    claims: list[str] = PAST_WORK.findall(" ".join(body.split()))
    return next((claim for claim in claims if len(stems(claim) & only_posted) > 1), None)


def _invented_figure(body: str, cv: str, posting: str) -> str | None:
    """Return the first figure with no source.

    A letter may also count the years that the CV spans, and repeat the posting's own figures,
    except for years, since those are the experience that it asks for.
    """
    own = Evidence([cv])
    years = [int(year) for year in re.findall(r"\b(?:19|20)\d\d\b", cv)]
    if re.search(r"\b(?:present|since|now|current)\b", cv, re.IGNORECASE):
        years.append(date.today().year)
    career = max(years) - min(years) if years else 0
    posted = {(figure.amount, figure.noun) for figure in figures_in(posting)}
    for figure in figures_in(body, names=REFERENCE.findall(posting)):
        if figure.amount.unit == "year":
            is_allowed = figure in own or figure.amount.value <= career
        else:
            is_allowed = own.bears_out(figure) or (figure.amount, figure.noun) in posted
        if not is_allowed:
            return figure.digits
    return None
