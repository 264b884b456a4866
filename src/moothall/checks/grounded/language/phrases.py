"""Match the set phrases with which answers talk about themselves and their sources.

Each pattern matches only the phrase. Whatever else its sentence says is still tested.
"""

import regex

from moothall.parsing.quantities import find_quantities

_SOURCE = (
    r"(?:(?:the|this|these|that|those|your|my|our|both|available|provided|given|retrieved"
    r"|attached|cited|search) )*(?:sources?|documents?|documentation|docs|passages?|excerpts?"
    r"|texts?|pages?|articles?|files?|handbook|manual|leaflet|report|results?|information"
    r"|search|research|data|wikipedia|calculator)"
    r"(?: (?:provided|given|available|(?:I|you) (?:found|retrieved|have|provided|shared)))?"
)
_SAYS = r"(?:also )?(?:says?|states?|shows?|notes?|mentions?|reports?|indicates?|confirms?|adds?)"

OPENING = regex.compile(
    rf"""(?i)^(?:(?:according to|based on|as (?:stated|noted|shown) in|(?:as )?per|from|in) """
    rf"""(?:{_SOURCE}|what I found)? ?[,:]"""
    r"""|based on (?:the|your|this) \w+(?: \w+)?,"""
    rf"""|(?:{_SOURCE} |it |){_SAYS}(?: that\b| ?:)"""
    rf"""|{_SOURCE} {_SAYS}\b"""
    r"""|(?:I (?:also )?found|(?:please |I should )?note|this means|(?:keep|bear) in mind"""
    r"""|it(?: is|['’]s) (?:worth noting|important to note)) that\b"""
    r"""|(?:however|also|in addition|additionally|moreover|furthermore|in (?:summary|short"""
    r"""|conclusion|contrast)|to (?:summari[sz]e|sum up|answer your question)|therefore|thus|so"""
    r"""|overall|finally|first|second|third|meanwhile|unfortunately|for example|sure|certainly"""
    r"""|of course|in other words|that said|bottom line|tl;dr|see|important|warning|tip"""
    r"""|(?:short |final )?answer|note|summary|sources?|references?) ?[,:!]"""
    r"""|the answer is\b:?)\s*"""
)
"""Words before a claim that add nothing to it."""

CLOSING = regex.compile(rf"(?i),? (?:according to|as stated in|see)(?: {_SOURCE})?\W*$")
"""Words after a claim that only point to its source."""

COURTESY = regex.compile(
    r"(?i)^(?:here(?: is|['’]s| are)|below (?:is|are)|I (?:have )?(?:found|searched|looked|checked)"
    r"|(?:I )?hope (?:this|that)|(?:please )?let me know|feel free to|would you like|do you want"
    r"|I can(?= (?:also )?(?:help|look|search))|(?:good|great) question|thanks?(?: you)?(?! to)"
    r"|(?:I['’]ll|I will|let me|let['’]s) (?:summari[sz]e|explain|go through|break (?:it )?down)"
    r"|(?:this is not|this isn['’]t|I['’]m not an?|I am not an?)(?: \w+)? (?:advice|lawyer|doctor)"
    r"|(?:I(?:['’]m|['’]d be| am) )?(?:happy|glad) to|there are (?:a )?\w+ (?:things|points)"
    r"|ich hoffe|melden Sie sich|j['’]espère|n['’]hésitez pas|espero que|no dudes? en"
    r"|(?:please )?see(?: also)?|for (?:more|further) (?:details|information))\b"
    r"(?: (?:\w+ )?if (?:you(?: have| need| want|['’]d like| would like)|there(?: is|['’]s| are)))?"
)
"""Opens a remark to the asker, which may go on to name a topic."""

_DOES_NOT = r"(?:also )?(?:do|does|did)(?: not|n['’]t) (?:\w+ly |(?:appear|seem) to )?"
_SAY = r"(?:say|state|mention|specify|address|discuss|explain|go into)"
_ABSENCE = (
    rf"{_SOURCE} (?:{_DOES_NOT}(?:{_SAY}|give|contain|include|cover|provide|list|indicate"
    r"|name)"
    r"|(?:says?|gives?|contains?|provides?|makes?|ha(?:s|ve)) (?:nothing|no)|(?:is|are) silent)",
    rf"(?:(?:the|this|your) (?:\w+ ){{1,2}}|it |they ){_DOES_NOT}{_SAY}",
    rf"(?:none of|neither|no) {_SOURCE} (?:{_SAYS}|gives?|specif\w+)",
    r"(?:I|we) (?:(?:could|can|did|do) ?(?:not|n?['’]t)"
    r"|(?:was|were|am)(?: unable| not able|n['’]t able) to) "
    r"(?:find|tell|determine|confirm|know|verify"
    r"|(?:see|have) (?:any |enough )?(?:information|details))",
    r"it(?: is|['’]s) (?:unclear|not clear)(?= from| whether| if| how| wh)",
    r"no (?:\w+ ){1,5}(?:is|are) (?:stated|mentioned|specified|given)(?= in|\W*$)",
    r"(?:(?:I|we) found|there(?: is| was|['’]s)) (?:nothing|no (?:information|mention|details?))",
    r"nothing was found|no information (?:is|was)",
    r"(?:[\w'’-]+ ){1,6}(?:is|are)(?: not|n['’]t) "
    rf"(?:(?:stated|mentioned|specified|given)(?= in|\W*$)|\w+ed(?= in {_SOURCE}\W*$))",
    r"(?:die|den|in den) (?:Quellen?|Dokumenten?|Unterlagen) (?:\w+ ){1,4}(?:nichts?|keine?n?)",
    r"(?:les|la|le) (?:sources?|documents?) n(?:e |['’])\w+ (?:pas|rien|aucune?)",
    r"(?:las?|los|el) (?:fuentes?|documentos?) no \w+",
    r"\p{Han}{0,4}(?:资料|来源|文档|文件)[中里]?并?(?:没有|未)",
)
ABSENCE = regex.compile(rf"(?i)^(?:{'|'.join(_ABSENCE)})(?!\w* that\b|\w*, dass\b)")
"""Opens a remark that the sources lack something. "Do not say that X" would hint at X."""

REFERENCES_HEADING = regex.compile(r"(?i)\W*(?:sources?|references?|citations?)\W*")
"""The heading of a list of titles."""

CLAUSE_END = regex.compile(
    r"(?i)[;:，；]\s*|\s\((?=(?:\S+ ){3})|\s[–—-]\s|—|,\s+(?:and|so|which|who|yet)\s"
    r"|,?\s+(?:but|although|though|because|since|however|except|aber|mais|pero)\b,?\s*|，?但是?"
)
"""Where a sentence may turn from a remark to a claim."""

ELLIPSIS = regex.compile(
    r"(?i)(?:you|it|he|she|they|there) (?:can|may|must|will|do|does|did|is|are|was)"
    r"(?:n?['’]t| ?not)?[,.!]"
)
"""As in "Yes, you can, but …", which means nothing without its question."""
COMPARISON = regex.compile(r"(?i)\b(?:same|both|either|differ\w*|than|before|after|share)\b")
YES_OR_NO = regex.compile(r"(?i)^(?P<word>yes|no(?!\. ?\d))(?:\s*[,.!:;–—]\s*|\s+-\s+|$)")
RHETORICAL = regex.compile(
    r"(?i)(?:did you know|are you aware|isn['’]t it (?:true|\w+ing))(?: that)? (?P<claim>.+)\?"
    r"|(?P<claim>.+), (?:\w+n['’]t (?:it|he|she|they)|right)\?"
)
"""A claim in the form of a question."""

_VERB = regex.compile(
    r"(?i)\b(?:is|are|was|were|has|have|had|can|cannot|will|must|does|did|not|never|no|\w+n['’]t"
    r"|ist|sind|wurden?|nicht|est|sont|ont|été|fue|fueron|está|están)\b"
    r"(?!\s*[:.]?$)"
)

PAST_VERBS = (
    r"\w{2,}[^e]ed|bought|sold|won|lost|fell|rose|grew|sank|broke|stole|took|gave|made|paid|left|quit"
    r"|beat|built|went|shut|led|sued|wrote|got|hid|fled|shot|ran|became|began"
)
_SUBJECT_AND_VERB = regex.compile(
    rf"(?P<subject>\p{{Lu}}\w+),? (?i:(?:{PAST_VERBS})\b|\w+(?<![siu]|ing|ic)s (?=\w)"
    r"(?!(?:and|of|in|by|for|at|from|on|per|vs|overview|summary)\b))"
)

_NAME_AND_VERB = regex.compile(r"\p{Lu}\w*(?: \p{Lu}\w*)* (?:\p{Ll}+\W*$|\p{Ll}{5})")
"""A short word that more follows may be part of the name, as "van" is."""
_DETERMINER = regex.compile(r"(?:The|An?|Your|By|In|On|At|With) \p{Ll}")

PRONOUN = regex.compile(
    r"(?i)^(?:[^,.]{1,30}, |(?:in|on|since|by) \S+ )?(?:it|its|he|his|she|her|they|their|this|that"
    r"|these|those|er|sie|es|il|elle|ils|elles|él|ella|он|она|они)\b|^[它他她其该这]"
)
"""Opens a sentence that leans on the one before it."""

DESCRIPTION = regex.compile(
    r"(?<=^|^[^,.]{1,30}, )[Tt]he (?P<noun>(?:[\w-]+ ){0,2}?\p{Ll}+)"
    rf"(?=['’]s |, | (?:is|was|has|had|can|will|does|did|also|now|\w+ly|{PAST_VERBS}|\w+[^s\W]s)\b)"
    r"|\bthe (?P<noun>\p{Ll}+)(?=['’]s |\W*$| (?:in|since) \d)"
)
"""Words such as "the company", which may stand for something that was named before."""
NAME = regex.compile(r"\p{Lu}\w*(?: \p{Lu}\w*)*")

_SUBORDINATE = regex.compile(r"(?i)\b(?:if|when|whether|unless|until|which|where|to|so)\b.*")
_NOUN_AND_VERB = regex.compile(rf"(?i)^(?:the|an?) (?:\w+ ){{1,3}}(?:{PAST_VERBS}) ")
PROGRAMMING = regex.compile(
    r"(?i)^(?:this|it)\b|\w_\w|\w\(|[={}]|\b(?:we|you|here|todo|everything|nothing|something"
    r"|file|path|folder|director(?:y|ie)|function"
    r"|method|class|script|code|loop|variable|value|argument|parameter|option|default|input|output"
    r"|result|return|error|exception|fail|list|array|string|key|row|column|line|item|data|request"
    r"|response|server|client|connection|user|token|test|print|done|found|invalid|required)s?\b"
)
"""Shows that a comment or a string is about its program."""


def is_statement(remark: str) -> bool:
    """Return whether the main clause has a subject and a verb. "Stop if it is empty" has not."""
    main = _SUBORDINATE.sub("…", remark)
    return has_statement_verb(main) or bool(subjects_in(main) or _NOUN_AND_VERB.match(main))


def has_statement_verb(label: str) -> bool:
    """Return whether a heading has the verb of a statement. A lead-in may end with one."""
    return bool(_VERB.search(label))


def subjects_in(label: str) -> list[str]:
    """Return the capitalised words that a verb seems to follow, as in "Acme buys Bolt"."""
    return [found["subject"] for found in _SUBJECT_AND_VERB.finditer(label, overlapped=True)]


def is_fragment(text: str) -> bool:
    """Return whether the text is a name, a noun, or a figure with its unit, and no sentence."""
    if has_statement_verb(text):
        return False
    opening_figure = next((each.end for each in find_quantities(text) if each.start == 0), 0)
    rest = text[opening_figure:]
    others = regex.findall(r"\b(?!(?:the|of|and|in|on|an?)\b)\p{Ll}+|\p{Lo}", rest)
    is_sentence = _NAME_AND_VERB.match(rest) and not _DETERMINER.match(rest)
    return len(others) <= 1 and not is_sentence
