"""Find passwords by the words before them, since nothing else gives them away."""

from collections.abc import Iterator
from itertools import takewhile

import regex

from moothall.privacy.detection.matching import Span, any_of, match_at_cues, normalize
from moothall.privacy.detection.stopwords import FUNCTION_WORDS, NOT_PASSWORDS

PASSWORD_WORDS = """
    password passwd pwd pw passphrase passcode pass~word pass~phrase passwort kennwort mot~de~passe
    contraseña contrasena senha wachtwoord lösenord passord adgangskode salasana hasło haslo heslo
    jelszó şifre parola пароль 密码 密碼 パスワード 비밀번호
"""
_CUES = sorted({word.partition("~")[0][:4] for word in PASSWORD_WORDS.split()})
_IS = any_of("is was ist lautet est es é è är er on jest это 是 为 は")
_STATED = regex.compile(
    rf"""(?ix) (?<![b-df-hj-np-tv-z]{{2}}(?=pw)) (?P<label>{any_of(PASSWORD_WORDS)}) ['"*]{{0,2}}
    (?: (?P<sign>[ \t]{{0,20}}(?::=?|：|=(?!=)|(?<=\ )-(?=\ ))\**) [ \t]{{0,20}}
      | (?:\ (?:for|to|of|on|für|pour|de|para)(?:\ [^\s,;]{{1,40}}){{1,4}}?)?
        (?:\ (?:{_IS}|will\ be|should\ be)(?:\ (?:now|still|just|set\ to))?:?\ |\ ?[是为は]\ ?)
      | (?<=(?:set|changed?|updated?)\ (?:\w{{1,20}}\ ){{0,3}}\w{{2,12}})\ to[ ]
      | (?<=(?:with|using|use|and|try|enter)\ (?:the\ )?\w{{2,12}}|--\w{{2,12}})\ (?P<bare>)
      | (?<!the\ \w{{2,12}})['’]s[ ]
    )
    (?: (?P<quote>["'`“‘„«]){{1,2}} (?P<value>[^\s"'`”’“»\0,)][^\n"'`”’“»\0]{{2,99}}) ["'`”’“»]
      | (?P<value>[^\s"'`\0]{{3,200}}+(?:\ \p{{L}}{{1,20}}+(?![^\s.,;!?])){{0,7}})
    )"""
)
_PIN = regex.compile(
    r"(?i)\bpin(?:[ _-]?(?:code|number))?(?: is|[ \t]*[:=]) ?['\"]?(?P<value>\d{4,8})\b"
)
_TAGGED = regex.compile(rf"(?i){any_of(PASSWORD_WORDS)}>(?<!</\w+>)(?P<value>[^<\n]{{1,200}})</")
_CODE = regex.compile(
    r"[$<{%(\[].*[>})\]]|\$[A-Z_]+|%s|[\W_]+|\(?[A-Za-z_][\w.]*[(\[].*|[a-z_]\w*(\.[A-Za-z_]\w*)+"
    r"|(?=.*(?i:pass|pwd|secret|hash))[a-z]*([A-Z_][A-Za-z]*)+(?<=[A-Z_].*)(?<!^[A-Z][A-Za-z]*)"
)
_INFLECTED = regex.compile(r"\p{Ll}{2,}(ed|ly|ing|able|ible)")


def find_passwords(text: str) -> Iterator[Span]:
    text = normalize(text)
    for match in match_at_cues(_CUES, _STATED, text):
        value = match["value"] if match["quote"] else _unquoted(match)
        if value and value.lower() not in NOT_PASSWORDS and not _is_template(value):
            yield match.start("value"), match.start("value") + len(value)
    for match in (*match_at_cues(_CUES, _TAGGED, text), *match_at_cues(["pin"], _PIN, text)):
        yield match.span("value")


def _is_template(value: str) -> bool:
    return bool(regex.fullmatch(r"\$?\{.*\}|<.*>|%\(\w+\)s|[\W_]+|[+,].*[+,] ?", value))


def _unquoted(match: regex.Match[str]) -> str:
    """Return as much of the text after the cue as may be the password."""
    first, *others = match["value"].split(" ")
    word = regex.sub(r"(?:[;&]\w{1,30}=.*|[.,;:?)\]}。]+)$", "", first)
    if _CODE.fullmatch(first) or _CODE.fullmatch(word) or word.lower() in FUNCTION_WORDS:
        return ""
    if not regex.fullmatch(r"[\p{L}'-]+!?", word):
        return word if len(word) > 3 else ""

    words = [word.rstrip("!")]
    if word == first:
        words += takewhile(lambda other: other.lower() not in FUNCTION_WORDS, others)
    telling = [each for each in words if not _describes(each, assigned=bool(match["sign"]))]
    if match["bare"] is not None:  # "with password authentication"
        is_noun = regex.search(r"(tion|ment|er|ers|ity|cy|ies|ry|th|ts|ds|ns|es|in)$", word)
        return word if words[0] in telling and not is_noun else ""
    if words[0] in telling or len(telling) >= 3:
        return " ".join(words) if len(words) > 1 else word
    return ""


def _describes(word: str, *, assigned: bool) -> bool:
    return word.lower() in NOT_PASSWORDS or (not assigned and bool(_INFLECTED.fullmatch(word)))
