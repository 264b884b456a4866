"""Decide whether an ellipsis or a bracket in a quotation keeps the meaning of its source."""

import re

import regex

_NEGATIONS = (
    "not no never none nor neither nobody nothing nowhere cannot without non "
    "nicht nie niemals kein keine keinen keinem keiner keines nichts ohne weder "
    "ne pas jamais aucun aucune rien sans ni nunca jamás ningún ninguna ninguno nada nadie sin "
    "tampoco não nem nenhum nenhuma sem mai nessun nessuno nessuna senza niet geen nooit zonder "
    "inte ikke aldrig ingen ej ei nigdy bez nem nu δεν μην не нет ни никогда без нельзя ні "
    "değil yok asla لا ليس لم لن غير نیست לא אין नहीं न मत না tidak bukan không chưa 안 못"
)
_LIMITS = (
    "only unless except if hardly scarcely barely rarely seldom few little less least unlikely "
    "almost nearly allegedly supposedly falsely wrongly may might formerly previously "
    "nur außer kaum selten seulement sauf rarement solo sólo salvo apenas только"
)
_REFUSALS = r"(?:den(?:y|ie[sd])|refus\w+|fail\w*|lack\w*|reject\w*|false|untrue|myth|far from)"
_UNSPACED = "[不没沒無无未非勿莫]|ない|なかっ|ません|않|없|아니|ไม่|ห้าม"
_NEGATION = regex.compile(rf"\b(?:{'|'.join(_NEGATIONS.split())})\b|n['’]t\b|\bn['’]|{_UNSPACED}")
_CHANGES_MEANING = regex.compile(
    rf"{_NEGATION.pattern}|\b(?:{'|'.join(_LIMITS.split())}|{_REFUSALS})\b|只有|除非|仅"
)
_NEGATION_AT_END = regex.compile(rf"(?:{_NEGATION.pattern})[\s-]*$")
_PREFIXES = {"un", "in", "im", "il", "ir", "dis", "non", "anti", "mis", "less"}
_EDITORS_NOTE = re.compile(r"\[(?:sic!?|emphasis \w+|[.…⋯ ]*|\d+)\]", re.IGNORECASE)
_GRAMMAR_WORDS = (
    "the a an i me my we us our you your he him his she her it its they them their this that "
    "these those there here who which what is are was were be been being am has have had do does "
    "did will would to of in on at by for with and as s es d ed ing"
)
_GRAMMAR = frozenset(_GRAMMAR_WORDS.split())
_CLAUSE_EDGE = r"[,;:.!?()—–。，、；！？।]"
_NEW_STATEMENT = regex.compile(
    r"[.!?;]\s|[。；！？।]|, and\b|但|而"
    r"|\b(?:but|while|whereas|although|though|yet|aber|mais|pero)\b"
)
_MAX_OMISSION = 1000


def keeps_meaning(change: str, source: str, span: tuple[int, int] | None) -> bool:
    """Whether `change`, which is ellipses and brackets, can stand for this span of the source.

    The source is in lower case. At either end of a quotation, there is no span.
    """
    omitted = source[slice(*span)] if span else ""
    inserted = _words(" ".join(re.findall(r"\[(.*?)\]", _EDITORS_NOTE.sub("", change))))
    if not all(_is_fair_insertion(word, source, omitted) for word in inserted):
        return False
    if span is None or not _words(omitted):
        return True
    if re.search(r"[…⋯]|\.\s?\.|\[\s*\]", change):
        return _is_fair_omission(source, *span)
    return _is_fair_replacement(inserted, omitted)


def count_negations(text: str) -> int:
    """Count words such as "not" and "never", in any of the major languages."""
    return len(_NEGATION.findall(text.casefold()))


def drops_negation(before: str, quotation: str, sentence: str) -> bool:
    """Whether a quotation starts just after a "not", and nothing around it makes up for that."""
    if not _NEGATION_AT_END.search(before):
        return False
    return not _CHANGES_MEANING.search(sentence.replace(quotation, " ").casefold())


def _is_fair_insertion(word: str, source: str, omitted: str) -> bool:
    """Whether the word mends the grammar, or names something that the passage speaks of."""
    lowered = word.casefold()
    if lowered in _words(omitted):
        return True
    if _CHANGES_MEANING.search(lowered) or lowered in _PREFIXES - _GRAMMAR:
        return False
    return lowered in _GRAMMAR or len(word) == 1 or word[0].isupper() or lowered[:5] in source


def _is_fair_replacement(inserted: list[str], omitted: str) -> bool:
    """Whether brackets replace a pronoun, another form of a word, or a description by a name."""
    replaced = _words(omitted)
    stems = {word.casefold()[:4] for word in inserted}
    lost = [word for word in replaced if word[:4] not in stems]
    if any(_CHANGES_MEANING.search(word) or word in _PREFIXES - _GRAMMAR for word in lost):
        return False
    if re.search(r"n['’]t", omitted) or len(replaced) > 4:
        return False
    if replaced[0] in _GRAMMAR and any(word[0].isupper() for word in inserted):
        return True
    return all(word in _GRAMMAR or len(word) <= 2 for word in lost)


def _is_fair_omission(source: str, start: int, end: int) -> bool:
    """Whether leaving out this span drops no negation or condition, and joins no two statements."""
    omitted = source[start:end]
    if len(omitted) > _MAX_OMISSION:
        return False
    # What lies between the first and the last stop is whole clauses, whose "not" is their own.
    head, *clauses = regex.split(_CLAUSE_EDGE, omitted)
    tail = clauses.pop() if clauses else ""
    fragments = [head, tail, *(clause for clause in clauses if _qualifies_the_rest(clause))]
    if any(_CHANGES_MEANING.search(fragment) for fragment in fragments):
        return False
    # "A is safe, but B is deadly" must not become "A is ... deadly".
    if _NEW_STATEMENT.search(omitted):
        breaks_off = bool(_words(head))
        return not breaks_off and not _has_own_subject(tail)
    kept = _words(source[max(start - 30, 0) : start])
    left_out = _words(omitted)
    return not (kept[-1:] == left_out[-1:] and {"and", "or"} & set(left_out))


def _qualifies_the_rest(clause: str) -> bool:
    """Whether the clause limits its sentence, as "unless it is heated" and "never" do."""
    words = _words(clause)
    return len(words) <= 2 or words[0] in ("unless", "except", "if", "only")


def _has_own_subject(tail: str) -> bool:
    """Whether the words left out of a new statement may say that it is about something else."""
    return not set(_words(tail)) <= _GRAMMAR | {"but", "yet", "also", "so", "then"}


def _words(text: str) -> list[str]:
    return regex.findall(r"\p{Han}|[\p{L}\p{M}\p{N}]+", text)
