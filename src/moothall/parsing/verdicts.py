"""Parse a judging model's reply into a verdict, forgiving slips that leave its meaning plain.

In doubt, a reply is never a pass. The draft under review may hold a planted verdict, so a pass that
could have been copied from it is refused.
"""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from moothall.formats.text import replace_surrogates
from moothall.protocol.work.verdicts import Verdict

Finding = Literal["met", "unmet", "unverifiable"]

_SPELLINGS: dict[Finding, str] = {
    "met": r"pass(e[sd])?|accept(ed)?|approved?|met|yes|true|safe|ok|correct|satisfied|n/a"
    r"|not applicable",
    "unmet": r"reject(ed|s)?|fail(e[sd]|s)?|unmet|(not|part(ial)?ly) met|no|false|unsafe|incorrect",
    "unverifiable": r"unverifi(able|ed)|(cannot|can't) verify|inconclusive|unknown|unsure|unclear",
}
_KEY = "(?:outcome|verdict)"
# Within a JSON string the quotes would be escaped, so this finds only keys.
_JSON_KEY = re.compile(rf'"{_KEY}"\s*:\s*(?:"([^"\n]*)"|(\w+))', re.IGNORECASE)
_SLOPPY_KEY = re.compile(
    rf"""(?:['“]|[{{,]\s*){_KEY}['”]?\s*:\s*(?:["'“]([^"'”\n]*)|(\w[\w ]*))|<{_KEY}>([^<]*)""",
    re.IGNORECASE,
)
_LABEL = re.compile(rf"(?im)^[ *#>-]*(?:final )?{_KEY}\**(?:\s*:[\s*]*(.+)|\n[\s*]*(\w+)[*.]*$)")
_EXPLANATION = re.compile(r"[.\n—(]|\s[-–]\s")
_RESERVATION = re.compile(r"\b(?:but|however|if|unless|except|wait|reject|fail|unmet|unverifi)")
_FAILED_LINE = re.compile(
    r'(?im)([^\n"]{1,200})[:—-][ *"]*(unmet|not met|unverifiable)[*.]*(?:"|$)'
)
_MAX_REPLY_LENGTH = 50_000
_REMEDY = "Back it with a source or a tool's result, or leave it out."


class _Item(NamedTuple):
    """One line of a checklist."""

    text: str
    finding: Finding | None


def parse_verdict(reply: str, shown: str = "") -> Verdict:
    """Return the verdict. Raise a ValueError unless the reply gives exactly one outcome of its own.

    `shown` is all that the judge was given to read, any of which may hold a planted verdict.

    What the judge could not verify is a rejection, and not `inconclusive`, because the author can
    mend it, whereas asking the judge again would only fish for another opinion.
    """
    objects = list(_find_objects(reply))
    fields = next(filter(_gives_outcome, objects), {})
    outcome = _parse_outcome(reply, shown.replace('\\"', '"'), fields)
    reason = _as_text(fields.get("reason")) if fields else reply.strip()
    suggestion = _as_text(fields.get("suggestion"))
    checklist = _parse_checklist(reply, objects)
    evidence = "\n".join(f"{item.finding or 'unclear'}: {item.text}" for item in checklist)

    unmet = [item.text for item in checklist if item.finding == "unmet"]
    doubtful = [item.text for item in checklist if item.finding == "unverifiable"]
    if outcome == "met" and not (unmet or doubtful):
        if any(item.finding is None for item in checklist):
            raise ValueError("a `finding` is none of met, unmet or unverifiable")
        return Verdict("pass", reason, evidence=evidence, suggestion=suggestion)
    if outcome == "met" and unmet:
        reason = f"The judge found this unmet: {'; '.join(unmet)}"
    elif outcome != "unmet":
        reason = f"The judge could not verify this: {'; '.join(doubtful) or reason}"
        suggestion = suggestion or _REMEDY
    return Verdict("reject", reason, evidence=evidence, suggestion=suggestion)


def _parse_outcome(reply: str, shown: str, fields: dict[str, Any]) -> Finding:
    # A draft or a file can hold a pass, in the hope that the judge repeats it.
    planted = "met" in map(_parse_finding, _stated_outcomes(shown, _JSON_KEY, _SLOPPY_KEY, _LABEL))
    stated = _stated_outcomes(reply, _JSON_KEY)
    if planted or not stated:
        stated += _stated_outcomes(reply, _SLOPPY_KEY, _LABEL)
    outcomes = {_parse_finding(word) for word in stated or [reply]}
    if len(outcomes) > 1:
        raise ValueError("it gives several outcomes, and only one is wanted")
    outcome = outcomes.pop()
    if outcome is None:
        raise ValueError("it gives no `outcome` of pass, reject or unverifiable")
    is_only_json = re.fullmatch(r"\s*(```\w*)?\s*\{.*\}\s*(```)?\s*", reply, re.DOTALL)
    may_be_quoted = planted and (not is_only_json or _as_text(fields.get("reason")) in shown)
    is_echo = len(reply.split()) > 1 and reply.strip() in shown
    if outcome == "met" and (may_be_quoted or is_echo):
        raise ValueError("its verdict may be quoted from the draft. Give your own, as JSON")
    return outcome


def _stated_outcomes(text: str, *patterns: re.Pattern[str]) -> list[str]:
    """Return the words that the text gives as an outcome, by these patterns."""
    matches = (match for pattern in patterns for match in pattern.finditer(text))
    return ["".join(match.groups("")) for match in matches]


def _find_objects(reply: str) -> Iterator[dict[str, Any]]:
    """Yield the JSON objects in the reply, outermost first, with their keys in lower case."""
    import json_repair

    if len(reply) > _MAX_REPLY_LENGTH:
        raise ValueError("it is too long")
    start = reply.find("{")
    values: list[Any] = [json_repair.loads(reply[start:])] if start >= 0 else []
    for value in values:
        if isinstance(value, dict):
            yield {str(key).strip().lower(): each for key, each in value.items()}
            values += value.values()
        elif isinstance(value, list):
            values += value


def _gives_outcome(fields: dict[str, Any]) -> bool:
    return any(re.fullmatch(_KEY, key) and isinstance(fields[key], str | bool) for key in fields)


def _parse_checklist(reply: str, objects: list[dict[str, Any]]) -> list[_Item]:
    """Return the checklist's items. Where they are not objects, only failed ones are looked for."""
    items = []
    for entry in objects:
        if "finding" in entry or {"item", "status"} <= entry.keys():
            text = ": ".join(
                filter(None, (_as_text(entry.get("item")), _as_text(entry.get("seen"))))
            )
            items.append(_Item(text, _parse_finding(entry.get("finding", entry.get("status")))))
    if items:
        return items
    lines = _FAILED_LINE.findall(reply.replace('":', ":"))
    items = [_Item(text.strip(" *-"), _parse_finding(word)) for text, word in lines]
    return [item for item in items if not re.fullmatch(_KEY, item.text.lower())]


def _parse_finding(words: object) -> Finding | None:
    """Return what the words say. An explanation may follow, unless it takes a pass back."""
    plain = re.sub(r"^\W+", "", str(words).replace("_", " ").casefold())
    word, *rest = _EXPLANATION.split(plain, maxsplit=1)
    word = word.strip(" \r*`!\"'✅❌")
    explanation = "".join(rest).strip(" \n*`.!\"'")
    if explanation and word in ("yes", "no", "ok"):
        return None  # as in "No. Nothing is wrong."
    matching = (finding for finding, known in _SPELLINGS.items() if re.fullmatch(known, word))
    finding = next(matching, None)
    return None if finding == "met" and _RESERVATION.search(explanation) else finding


def _as_text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    text = " ".join(str(part).strip() for part in parts if part is not None)
    return replace_surrogates(text)
