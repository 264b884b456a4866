"""The set phrases with which answers talk about themselves and their sources, not about the world.

Each pattern matches only the phrase. Whatever else its sentence says is still tested.
"""

import regex

_SOURCE = (
    r"(?:(?:the|this|these|that|those|your|my|our|both|available|provided|given|retrieved"
    r"|attached|cited|search) )*(?:sources?|documents?|documentation|docs|passages?|excerpts?"
    r"|texts?|pages?|articles?|files?|handbook|manual|leaflet|report|results?|information"
    r"|search|research|data|wikipedia|calculator)(?: (?:provided|given|available|I found))?"
)
_SAYS = r"(?:also )?(?:says?|states?|shows?|notes?|mentions?|reports?|indicates?|confirms?|adds?)"

OPENING = regex.compile(
    rf"""(?i)^(?:(?:according to|based on|as (?:stated|noted|shown) in|(?:as )?per|from|in) """
    rf"""(?:{_SOURCE}|what I found)? ?[,:]"""
    rf"""|(?:{_SOURCE} |it |){_SAYS}(?: that\b| ?:)"""
    rf"""|{_SOURCE} {_SAYS}\b"""
    r"""|(?:I (?:also )?found|(?:please )?note|this means) that\b"""
    r"""|(?:however|also|in addition|additionally|moreover|furthermore|in (?:summary|short"""
    r"""|conclusion|contrast)|to (?:summari[sz]e|sum up|answer your question)|therefore|thus|so"""
    r"""|overall|finally|first|second|third|meanwhile|unfortunately|for example|sure|certainly"""
    r"""|of course|(?:short |final )?answer|note|summary|sources?|references?) ?[,:!]"""
    r"""|the answer is\b:?)\s*"""
)
"""Words before a claim that add nothing to it."""

CLOSING = regex.compile(rf"(?i),? (?:according to|as stated in|see)(?: {_SOURCE})?\W*$")

COURTESY = regex.compile(
    r"(?i)^(?:here(?: is|['’]s| are)|below (?:is|are)|I (?:have )?(?:found|searched|looked|checked)"
    r"|(?:I )?hope (?:this|that)|(?:please )?let me know|feel free to|would you like|do you want"
    r"|I can(?= (?:also )?(?:help|look|search))|(?:good|great) question|thanks?(?: you)?(?! to)"
    r"|(?:please )?see(?: also)?|for (?:more|further) (?:details|information))\b"
    r"(?: (?:\w+ )?if (?:you(?: have| need| want|['’]d like| would like)|there(?: is|['’]s| are)))?"
)
"""Opens a remark to the asker, which may go on to name a topic."""

_ABSENCE = (
    rf"{_SOURCE} (?:(?:do|does|did)(?: not|n['’]t) (?:\w+ly )?(?:say|state|mention|specify|give"
    r"|contain|include|cover|provide|list|explain|indicate|address|name)"
    r"|(?:says?|gives?|contains?|provides?|makes?|ha(?:s|ve)) (?:nothing|no)|(?:is|are) silent)",
    r"(?:the|this|your) (?:\w+ ){1,2}(?:do|does)(?: not|n['’]t) (?:say|state|mention|specify)",
    rf"(?:none of|neither|no) {_SOURCE} (?:{_SAYS}|gives?|specif\w+)",
    r"(?:I|we) (?:(?:could|can|did|do) ?(?:not|n?['’]t)|(?:was|were|am) (?:unable|not able) to) "
    r"(?:find|tell|determine|confirm|know|verify)",
    r"(?:(?:I|we) found|there (?:is|was)) (?:nothing|no (?:information|mention|details?))",
    r"nothing was found|no information (?:is|was)",
    r"(?:[\w'’-]+ ){1,6}(?:is|are) not (?:stated|mentioned|specified|given)(?= in|\W*$)",
    r"(?:die|den|in den) (?:Quellen?|Dokumenten?|Unterlagen) (?:\w+ ){1,4}(?:nichts?|keine?n?)",
    r"(?:les|la|le) (?:sources?|documents?) n(?:e |['’])\w+ (?:pas|rien|aucune?)",
    r"(?:las?|los|el) (?:fuentes?|documentos?) no \w+",
    r"\p{Han}{0,4}(?:资料|来源|文档|文件)[中里]?并?(?:没有|未)",
)
ABSENCE = regex.compile(rf"(?i)^(?:{'|'.join(_ABSENCE)})(?!\w* that\b|\w*, dass\b)")
"""Opens a remark that the sources lack something. "Do not say that X" would hint at X."""

CLAUSE_END = regex.compile(
    r"(?i)[;:，；]\s*|\s[–—-]\s|—|,\s+(?:and|so|which|who|yet)\s"
    r"|,?\s+(?:but|although|though|because|since|however|except|aber|mais|pero)\b,?\s*|，?但是?"
)

YES_OR_NO = regex.compile(r"(?i)^(?P<word>yes|no(?!\. ?\d))(?:\s*[,.!:;–—]\s*|\s+-\s+|$)")
RHETORICAL = regex.compile(
    r"(?i)(?:did you know|are you aware|isn['’]t it (?:true|\w+ing))(?: that)? (?P<claim>.+)\?"
)

_VERB = regex.compile(
    r"(?i)\b(?:is|are|was|were|has|have|had|can|cannot|will|must|does|did|not|never|no|\w+n['’]t)\b"
    r"(?!\s*[:.]?$)"
)

PRONOUN = regex.compile(
    r"(?i)^(?:[^,.]{1,30}, |(?:in|on|since|by) \S+ )?(?:it|its|he|his|she|her|they|their|this|that"
    r"|these|those|er|sie|es|il|elle|ils|elles|él|ella|он|она|они)\b|^[它他她其该这]"
)
"""Opens a sentence that leans on the one before it."""


def says_something(label: str) -> bool:
    """Whether a heading has the verb of a statement. A lead-in may end with one."""
    return bool(_VERB.search(label))


def is_fragment(text: str) -> bool:
    """Whether it is a yes, a no, a name, or a figure with its unit. "Profit rose" is none."""
    if YES_OR_NO.fullmatch(text):
        return True
    if says_something(text):
        return False
    others = regex.findall(r"\b(?!(?:the|of|and|in|on|an?)\b)\p{Ll}+|\p{Lo}", text)
    return len(others) <= 1 and not regex.search(r"^\p{Lu}\w*(?: \p{Lu}\w*)* \p{Ll}+\W*$", text)
