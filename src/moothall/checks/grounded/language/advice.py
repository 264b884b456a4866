"""Recognise advice and opinions that assert no fact and can do no harm."""

import regex

from moothall.checks.grounded.language.vocabulary import Vocabulary, topic_words

_URGING = (
    r"(?:(?:please|always|also|just|do|(?:be|make) sure to|remember to|try to|consider"
    r"|you (?:should|could|(?:may|might|would) (?:want|wish|need) to)"
    r"|I(?:['’]d| would)? (?:recommend|suggest|advise)"
    r"|it(?: is|['’]s| may be| might be| would be) "
    r"(?:(?:best|wise|sensible|advisable|a good idea) to|worth)) )*"
)
_CONDITION = r"(?:(?:if|when|for|before) [^,]{1,30}, )?"
_ADVISER = (
    r"(?:an?|your|the) (?:\w+ ){0,2}(?:doctor|physician|pharmacist|vet|lawyer|solicitor|attorney"
    r"|accountant|advis[eo]r|professional|specialist|provider|landlord|employer|insurer"
    r"|office|manager|master|staff|support|authority|manufacturer)\b"
)
_PRECAUTION = (
    r"(?:double-)?check(?:ing)?|confirm(?:ing)?|verify(?:ing)?|(?:re)?read(?:ing)?|review(?:ing)?"
    r"|compar(?:e|ing)|(?:plan(?:ning)?|prepar(?:e|ing))(?! (?:for|around))|ask(?:ing)?"
    r"|(?:call|book)(?:ing)? (?:ahead|early|in advance)|keep(?:ing)? (?:a copy|a record|an eye)"
    r"|(?:allow|leav)(?:e|ing)? (?:extra|enough|plenty of) time"
    r"|tak(?:e|ing) (?:care|your time)|(?:be|stay) (?:careful|safe|cautious)"
    r"|(?:keep|bear) (?:this|that|it) in mind"
    r"|enjoy(?= your)|good luck|have a (?:good|great|safe|nice)"
)
ADVICE = regex.compile(
    rf"(?i)^{_CONDITION}{_URGING}(?:"
    rf"(?:consult|contact|(?:talk|speak)(?:ing)? (?:to|with))(?:ing)?(?: with)? {_ADVISER}"
    rf"|(?:{_PRECAUTION})\b(?=\W*$| (?:the|an?|your|with|whether|if|for|it|them|this|out|to|when"
    r"|ahead|before|first|carefully|accordingly|on|of|trip|day|stay|\w+s)\b))"
)
"""Opens advice to take care, or to ask someone who would know. Other advice can be wrong."""

_OPINION_OPENING = regex.compile(
    r"(?i)^(?:I(?:['’]d| would)? (?:think|believe|feel|say|recommend|suggest|choose|pick|prefer"
    r"|go with)|in my (?:opinion|view)|personally)\b,?"
)
_EVALUATIVE_WORDS = Vocabulary(
    [
        """good better best great nice lovely pleasant fine excellent interesting impressive
        attractive appealing reasonable sensible useful helpful handy convenient worth worthwhile
        pity shame"""
    ]
)
_FILLER_WORDS = Vocabulary(
    [
        """seem sound look choice option pick bet place spot idea thing news one two visit trip try
        considering keeping mind noting
        probably perhaps maybe might may very quite really rather overall me"""
    ]
)
_ASSERTS = regex.compile(
    r"(?i)\d|\b(?:that|as|while|is|are|was|were|has|have|will|not|never)\b|,(?! (?:and|or) )"
)
_CONDITIONAL_CLAUSE = regex.compile(r"(?i)\b(?:whether|if|before)\b[^,]*")


def is_only_advice(text: str) -> bool:
    """Return whether no statement follows the advice, as one does in "Be careful, Reed steals"."""
    opening = ADVICE.match(text)
    return opening is not None and not _ASSERTS.search(
        _CONDITIONAL_CLAUSE.sub("", text[opening.end() :])
    )


def subjects_of_opinion(text: str) -> list[str] | None:
    """Return the text's capitalised words if all the others only evaluate, or else None."""
    view = _OPINION_OPENING.match(text)
    rest = text[view.end() :] if view else text
    words = _FILLER_WORDS.missing_words(*topic_words(rest))
    subjects = _EVALUATIVE_WORDS.missing_words(*words)
    is_preference = view and regex.fullmatch(r"(?: \p{Lu}\w*)+\W*", rest)
    if not (is_preference or subjects != words) or regex.search(r"\d|\bnot\b|n['’]t\b", rest):
        return None
    return subjects if all(word[0].isupper() for word in subjects) else None
