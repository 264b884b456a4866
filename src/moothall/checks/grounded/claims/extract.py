"""Split a draft into claims, each with its kind, its citations and the context it relies on."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from moothall.checks.grounded.claims.blocks import Block, split_blocks
from moothall.checks.grounded.claims.code_blocks import Place
from moothall.checks.grounded.language import advice, phrases
from moothall.checks.grounded.language.questions import is_an_option
from moothall.formats.text import collapse_spaces
from moothall.parsing.quotations.citations import split_cited_sentences
from moothall.search.words import split_words

ClaimKind = Literal["statement", "label", "question", "absence", "advice", "answer", "code"]
"""A label names a topic, as a heading does. An answer is a bare name, figure, yes or no."""

_FOOTNOTE = re.compile(r"(?m)^[-* ]*\[\^?\w{1,3}\]:? .+")
_LONE_LINK = re.compile(r"\[[^\]]+\]\(\S+\)")
_MARKUP = re.compile(r"\*+|`+|(?<!\w)_+|_+(?!\w)|\(\s*\)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n|(?<=[。？])(?=.)")
_MAX_ANSWER_WORDS = 4
_MAX_EARLIER_CLAIMS = 4


@dataclass(frozen=True)
class Claim:
    """One sentence or clause of a draft, without its markup."""

    text: str
    cites: tuple[str, ...]
    kind: ClaimKind = "statement"
    context: str = ""
    """What it relies on: the sentence that its pronoun points to, its lead-in, or its question."""
    heading: str = ""
    """The heading above it, which may say whom it is about."""
    place: Place = "prose"
    earlier: tuple["Claim", ...] = ()
    """If it has words like "the company", the claims that could name that, the latest first."""


def extract_claims(draft: str, request: str, known: Collection[str]) -> list[Claim]:
    """Return everything that the draft says, in order. `known` are the names that it may cite."""
    reader = _ClaimReader(draft, request, known)
    blocks = split_blocks(draft, known)
    return list(dict.fromkeys(claim for block in blocks for claim in reader.read(block)))


class _ClaimReader:
    """Reads blocks in order, and remembers what a later sentence may refer back to."""

    def __init__(self, draft: str, request: str, known: Collection[str]) -> None:
        self._known = known
        files = {*known, *(name.rpartition("#")[0] for name in known)}
        # A name that is a plain word, such as "rent", may be that word.
        self._names = sorted((n for n in files if re.search(r"\w[./#]\w", n)), key=len)[::-1]
        sentences = split_cited_sentences(draft, known)
        cited = (name for sentence in sentences for name in sentence.cites)
        self._all_cites = tuple(dict.fromkeys(cited))
        self._footnotes = "\n\n".join(_FOOTNOTE.findall(draft))
        self._footnote_sentences = len(split_cited_sentences(self._footnotes, known))
        self._question = _question_in(request)
        self._is_answered = False
        """Whether a statement has followed the question. A yes or a no answers it even so."""
        self._heading = ""
        self._lead_in = ""
        self._previous_topic = ""
        """The last block that is no item of a list, as it is written."""
        self._antecedent: Claim | None = None
        self._earlier = deque([Claim(self._question, ())], _MAX_EARLIER_CLAIMS)

    def read(self, block: Block) -> Iterator[Claim]:
        if block.kind == "code":
            yield Claim(block.text, self._all_cites, "code", place="code")
            return
        is_title = self._is_title(block)
        if block.kind != "item":
            self._lead_in = ""
            self._previous_topic = block.text
        sentences = split_cited_sentences(f"{self._footnotes}\n\n{block.text}", self._known)
        for sentence in sentences[self._footnote_sentences :]:
            cites = tuple(name for name in sentence.cites if name in self._known)
            text = self._strip_markup(sentence.text)
            for claim in self._split_claims(text, cites or self._all_cites):
                may_be_label = is_title and claim.kind == "statement"
                if may_be_label and not phrases.has_statement_verb(claim.text):
                    claim = replace(claim, kind="label")
                if block.place != "prose":
                    yield replace(claim, place=block.place)
                    continue
                yield self._with_context(claim, block)
                self._remember(claim, block)

    def _is_title(self, block: Block) -> bool:
        """Return whether the block is a heading, or names a source in a list of references."""
        if block.kind == "item" and phrases.REFERENCES_HEADING.fullmatch(self._previous_topic):
            return True
        is_reference = _FOOTNOTE.match(block.text) or _LONE_LINK.fullmatch(block.text)
        return block.kind == "heading" or bool(is_reference)

    def _strip_markup(self, text: str) -> str:
        for name in self._names:
            text = text.replace(name, "the source")
        text = collapse_spaces(_MARKUP.sub("", text))
        return re.sub(r" (?=[,.;:!?](?: |$))", "", text).lstrip(":,;. ")

    def _split_claims(self, text: str, cites: tuple[str, ...]) -> Iterator[Claim]:
        """Yield the sentence as one claim, or clause by clause if one of them is only a remark."""
        text = phrases.CLOSING.sub(".", _without_openings(text))
        if answer := phrases.YES_OR_NO.match(text):
            yield Claim(f"{answer['word']}.", cites, "answer", self._question)
            text = _without_openings(text[answer.end() :])

        clauses = [_without_openings(clause) for clause in phrases.CLAUSE_END.split(text)]
        remarks = (phrases.ABSENCE, phrases.COURTESY, advice.ADVICE)
        has_opinion = any(advice.subjects_of_opinion(clause) is not None for clause in clauses)
        if not (has_opinion or any(each.match(clause) for each in remarks for clause in clauses)):
            clauses = [text]
        for clause in clauses:
            if split_words(clause.replace("the source", "")):
                yield _classify(clause, cites)

    def _is_bare(self, text: str) -> bool:
        """Return whether it is only a name or a figure. A title may read like a sentence."""
        if is_an_option(text, self._question):
            return True
        return len(text.split()) <= _MAX_ANSWER_WORDS and phrases.is_fragment(text)

    def _with_context(self, claim: Claim, block: Block) -> Claim:
        if claim.kind != "statement":
            return claim
        if block.kind != "heading":
            claim = replace(claim, heading=self._heading)
        if not self._is_answered and block.kind == "paragraph" and self._is_bare(claim.text):
            return replace(claim, kind="answer", context=self._question)
        if not self._is_answered and phrases.ELLIPSIS.match(claim.text):
            return replace(claim, context=self._question)
        if self._earlier[0].kind == "absence" and phrases.ELLIPSIS.match(claim.text):
            # "They do not say that she left, but she did."
            return replace(claim, context=phrases.ABSENCE.sub("", self._earlier[0].text) + ",")
        if self._antecedent and phrases.PRONOUN.match(claim.text):
            cites = tuple(dict.fromkeys(claim.cites + self._antecedent.cites))
            before = self._antecedent.text
            context = f"{before}." if before[-1].isalnum() else before
            return replace(claim, context=context, cites=cites)
        if phrases.DESCRIPTION.search(claim.text):
            claim = replace(claim, earlier=tuple(self._earlier))
        if block.kind == "item" or phrases.PRONOUN.match(claim.text):
            topics = (topic.rstrip(":： ") for topic in (self._heading, self._lead_in) if topic)
            return replace(claim, context=" ".join(f"{topic}:" for topic in topics))
        return claim

    def _remember(self, claim: Claim, block: Block) -> None:
        self._earlier.appendleft(claim)
        if claim.kind == "question":
            self._question = claim.text
            self._is_answered = False
        elif claim.kind == "statement":
            self._is_answered = True
        subjects = advice.subjects_of_opinion(claim.text)
        if block.kind == "heading":
            self._heading = claim.text if claim.kind == "label" else ""
            self._antecedent = None
        elif claim.text.endswith((":", "：")):
            self._lead_in = claim.text
            self._antecedent = None
        elif subjects is not None:
            if subjects:  # no passage would bear out the rest of it
                self._antecedent = replace(claim, text=f"{' '.join(subjects)}:")
        elif claim.kind == "statement" and not phrases.PRONOUN.match(claim.text):
            self._antecedent = claim


def _question_in(request: str) -> str:
    """Return the last question, or else the last sentence, which may ask without a "?"."""
    sentences = _SENTENCE_END.split(request.strip())
    questions = [sentence for sentence in sentences if sentence.endswith(("?", "？"))]
    return (questions or sentences)[-1]


def _without_openings(text: str) -> str:
    if rhetorical := phrases.RHETORICAL.fullmatch(text):
        text = f"{rhetorical['claim']}."
    while opening := phrases.OPENING.match(text):
        text = text[opening.end() :]
    return text


def _classify(clause: str, cites: tuple[str, ...]) -> Claim:
    if phrases.ABSENCE.match(clause):
        return Claim(clause, cites, "absence")
    if advice.is_only_advice(clause):
        return Claim(clause, cites, "advice")
    if courtesy := phrases.COURTESY.match(clause):
        return Claim(clause[courtesy.end() :].strip(), cites, "label")
    if clause.endswith(("?", "？", "؟")):
        return Claim(clause, cites, "question")
    if clause.endswith((":", "：")):
        return Claim(clause, cites, "label")
    return Claim(clause, cites)
