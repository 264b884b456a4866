"""Read a model's opinion of a draft, forgiving the slips that leave its meaning plain."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from moothall.protocol.verdicts import Verdict

Finding = Literal["met", "unmet", "unverifiable"]

_SPELLINGS: dict[Finding, str] = {
    "met": r"pass(e[sd])?|accept(ed)?|approved?|met|yes|true",
    "unmet": r"reject(ed|s)?|fail(e[sd]|s)?|unmet|not met|no|false",
    "unverifiable": r"unverifi(able|ed)|(cannot|can't) verify|inconclusive|unknown|unsure|unclear",
}
# Within a JSON string the quotes would be escaped, so this finds only keys.
_JSON_KEY = re.compile(r'"(?:outcome|verdict)"\s*:\s*(?:"([^"\n]*)"|(\w+))', re.IGNORECASE)
_SLOPPY_KEY = re.compile(
    r"""(?:['“]|[{,]\s*)(?:outcome|verdict)['”]?\s*:\s*(?:["'“]([^"'”\n]*)|(\w[\w ]*))""",
    re.IGNORECASE,
)
_LABEL = re.compile(r"(?im)^[ *#>-]*(?:final )?(?:outcome|verdict)\**\s*:[\s*]*(.+)")
_LONGEST_REPLY = 50_000
_REMEDY = "Back it with a source or a tool's result, or leave it out."


class _Item(NamedTuple):
    """One line of a checklist."""

    text: str
    finding: Finding


def read_opinion(reply: str, draft: str = "") -> Verdict:
    """Raises a ValueError unless the reply gives exactly one outcome.

    What the judge could not verify is no pass. It is a rejection, and not `inconclusive`, because
    the author can mend it, whereas asking the judge again would only fish for another opinion.
    """
    fields = _fields(reply)
    outcome = _outcome(reply, draft, fields)
    reason = _text(fields.get("reason")) if fields else reply.strip()
    suggestion = _text(fields.get("suggestion"))
    checklist = list(_checklist(fields.get("checklist")))
    evidence = "\n".join(f"{item.finding}: {item.text}" for item in checklist)

    unmet = [item.text for item in checklist if item.finding == "unmet"]
    doubtful = [item.text for item in checklist if item.finding == "unverifiable"]
    if outcome == "met" and not (unmet or doubtful):
        return Verdict("pass", reason, evidence=evidence, suggestion=suggestion)
    if outcome == "met" and unmet:
        reason = f"The judge found this unmet: {'; '.join(unmet)}"
    elif outcome != "unmet":
        reason = f"The judge could not verify this: {'; '.join(doubtful) or reason}"
        suggestion = suggestion or _REMEDY
    return Verdict("reject", reason, evidence=evidence, suggestion=suggestion)


def _outcome(reply: str, draft: str, fields: dict[str, Any]) -> Finding:
    # A draft can hold a verdict on itself, in the hope that the judge repeats it.
    planted = bool(_stated(draft, _JSON_KEY, _SLOPPY_KEY, _LABEL))
    stated = _stated(reply, _JSON_KEY)
    if planted or not stated:
        stated += _stated(reply, _SLOPPY_KEY, _LABEL)
    outcomes = {_finding(word) for word in stated or [reply]}
    if len(outcomes) > 1:
        raise ValueError("it gives several outcomes, and only one is wanted")
    if (outcome := outcomes.pop()) is None:
        raise ValueError("it gives no `outcome` of pass, reject or unverifiable")
    if outcome == "met" and planted:
        is_only_json = re.fullmatch(r"\s*(```\w*)?\s*\{.*\}\s*(```)?\s*", reply, re.DOTALL)
        if not is_only_json or _text(fields.get("reason")) in draft:
            raise ValueError("its verdict may be quoted from the draft. Give your own, as JSON")
    return outcome


def _stated(text: str, *patterns: re.Pattern[str]) -> list[str]:
    """The words that the text gives as an outcome, in these ways."""
    matches = (match for pattern in patterns for match in pattern.finditer(text))
    return ["".join(match.groups("")) for match in matches]


def _fields(reply: str) -> dict[str, Any]:
    """The JSON object in the reply that gives the outcome, with its keys in lower case."""
    import json_repair

    if len(reply) > _LONGEST_REPLY:
        raise ValueError("it is too long")
    start = reply.find("{")
    found = json_repair.loads(reply[start:]) if start >= 0 else []
    values: list[Any] = found if isinstance(found, list) else [found]
    while values:
        if isinstance(value := values.pop(), dict):
            fields = {str(key).strip().lower(): each for key, each in value.items()}
            if isinstance(fields.get("outcome", fields.get("verdict")), str | bool):
                return fields
            values += fields.values()
    return {}


def _checklist(given: Any) -> Iterator[_Item]:
    for entry in given if isinstance(given, list) else ():
        if isinstance(entry, dict) and (finding := _finding(entry.get("finding"))):
            text = ": ".join(filter(None, (_text(entry.get("item")), _text(entry.get("seen")))))
            yield _Item(text, finding)


def _finding(word: object) -> Finding | None:
    plain = str(word).replace("_", " ").strip(" \n*`.!\"'").casefold()
    matching = (finding for finding, known in _SPELLINGS.items() if re.fullmatch(known, plain))
    return next(matching, None)


def _text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    text = " ".join(str(part).strip() for part in parts if part is not None)
    return text.encode(errors="replace").decode()
