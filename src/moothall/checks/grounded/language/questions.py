"""Rewrite a question and its bare answer as one statement.

Given "Where was she born? Leeds", an entailment model accepts almost any name from the passage.
"""

import regex

_OPTIONS = regex.compile(r"[,:] (?P<options>.+ or .+)")
_COMPARATIVE = regex.compile(r"\b(?:first|last|more|less|most|least|than|\w+e(?:r|st)[,:])")
_POLITE_OPENING = regex.compile(
    r"(?i)^(?:(?:please|(?:can|could) you|tell me|say|find out|do you know) )+"
)

_BE = r"(?P<be>is|are|was|were)"
_DO = r"(?:do|does|did)"
_REST = r"(?P<rest>.+)"
_PARTICIPLE = r"(?P<verb> (?:born|built|held|made|\p{Ll}+ed)\b.*)?"
_WHERE_OR_WHEN = r"(?:where|when|(?:in|on|at) (?:what|which) \w+|(?:what|which) year)"
_WHICH = r"(?:which|what) (?P<noun>\p{Ll}+(?: \p{Ll}+)??)"
_QUESTION_FORMS = {
    r"(?:(?:name|give(?: me)?|state|identify|find) )?(?P<rest>the .+)": "{rest} is {answer}.",
    rf"(?:who|which) {_BE} (?P<rest>\w+er|(?:more|less|born) \w+)": "{answer} {be} {rest}.",
    rf"(?:who|what|which)(?: {_BE}|['’]s) {_REST}": "{rest} is {answer}.",
    rf"{_WHERE_OR_WHEN} {_BE} (?P<rest>the (?:place|date) .+|.+ birthday)": "{rest} is {answer}.",
    rf"{_WHERE_OR_WHEN} {_BE} (?P<rest>.+?){_PARTICIPLE}": "{rest} {be}{verb} in {answer}.",
    rf"{_WHERE_OR_WHEN} (?:{_DO} )?{_REST}": "{rest} in {answer}.",
    rf"(?:whom?|what) {_DO} {_REST}": "{rest} {answer}.",
    rf"(?:who|which(?= \w+(?:s|ed) (?!{_BE}|{_DO}|have))) {_REST}": "{answer} {rest}.",
    rf"{_WHICH} {_BE} (?P<rest>.+ (?:in|on|at|from|to|of|for))": "{rest} {answer}.",
    rf"{_WHICH} {_BE} (?P<rest>(?:the |(?-i:\p{{Lu}})).+)": "{answer} is the {noun} of {rest}.",
    rf"{_WHICH} {_DO} {_REST}": "{answer} is the {noun} that {rest}.",
    rf"{_WHICH} (?!of ){_REST}": "{answer} is the {noun} that {rest}.",
}
"""The forms of an English question, in the order in which they are tried, with their answers."""


def options_in(question: str) -> str:
    """Return the "A or B" of "Which is older, A or B?", or "" if there are no options."""
    found = _OPTIONS.search(question)
    return found["options"] if found else ""


def is_an_option(text: str, question: str) -> bool:
    """Return whether the text is one of the question's options. A title may have commas itself."""
    option = regex.escape(text.rstrip("."))
    return bool(regex.search(rf"(?:^|, | or ){option}(?:,| or |\??$)", options_in(question)))


def compares_options(question: str) -> bool:
    return bool(options_in(question) and _COMPARATIVE.search(question))


def as_statement(question: str, answer: str) -> str | None:
    """Return a sentence like "Reed was born in Leeds.", or None for an unknown form of question."""
    bare = _POLITE_OPENING.sub("", _OPTIONS.sub("", question)).rstrip("?. ")
    given = regex.sub(r"(?i)^(?:in|on|at) |[. ]+$", "", answer)
    for form, statement in _QUESTION_FORMS.items():
        if asked := regex.fullmatch(form, bare, regex.IGNORECASE):
            return statement.format(**asked.groupdict(""), answer=given)
    return None
