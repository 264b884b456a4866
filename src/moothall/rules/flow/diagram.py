"""A flow's table as a Mermaid flowchart."""

import re

from moothall.protocol.team.charter import Charter
from moothall.protocol.team.flow import DONE, FAILED, Flow, Step

_SHAPES = {"task": '["{}"]', "turn": '(["{}"])', "split": '{{{{"{}"}}}}'}
_ARROWS = {"reject": "-.->", "error": "-.->", "stall": "-.->"}


def to_mermaid(charter: Charter) -> str:
    steps = charter.flow.steps
    nodes = {name: f"s{number}" for number, name in enumerate(steps)} | {DONE: DONE, FAILED: FAILED}
    lines = ["flowchart TD", f"goal((goal)) --> {nodes[charter.flow.start]}"]
    for name, step in steps.items():
        label = "<br/>".join(map(_as_text, filter(None, (name, *_notes(charter, step)))))
        lines.append(nodes[name] + _SHAPES[step.kind].format(label))
    targets, owners = set(), _owners(charter.flow)
    for name, step in steps.items():
        edges: list[tuple[str, str]] = [
            *(("branch", branch) for branch in step.branches),
            *step.on.items(),
            *(("say", choice) for choice in step.choices),
        ]
        for signal, target in edges:
            if target == DONE and name in owners:
                signal, target = "result", owners[name]
            lines.append(f"{nodes[name]} {_ARROWS.get(signal, '-->')}|{signal}| {nodes[target]}")
            targets.add(target)
    lines += [f"{end}((({end})))" for end in (DONE, FAILED) if end in targets]
    return "\n    ".join(lines)


def _owners(flow: Flow) -> dict[str, str]:
    """For each step that only a task takes, the step that its result goes back to."""
    owners: dict[str, str | None] = {}
    waiting: list[tuple[str, str | None]] = [(flow.start, None)]
    for name, owner in waiting:
        if name not in owners and (step := flow.steps.get(name)):
            owners[name] = owner
            waiting += [
                (to, name if signal == "assign" else owner) for signal, to in step.on.items()
            ]
            waiting += [(choice, owner) for choice in step.choices]
            waiting += [(branch, name) for branch in step.branches]
    return {name: owner for name, owner in owners.items() if owner}


def _notes(charter: Charter, step: Step) -> list[str]:
    names = [charter.members[handle].name for handle in step.speakers]
    if step.kind == "split":
        who = step.pick if step.pick != "vote" else f"vote of {', '.join(names) or 'all'}"
    elif step.in_turn:
        who = " → ".join(charter.members[handle].name for handle in charter.speakers)
    else:
        who = ", ".join(names) or ("best bid" if step.bids else "any member")
    effects = (*step.requires.artifacts, *step.requires.keys)
    return [
        who,
        f"checks: {', '.join(step.checks)}" if step.checks else "",
        f"requires: {', '.join(effects)}" if effects else "",
        f"quorum: {step.quorum}" if step.quorum else "",
    ]


def _as_text(label: str) -> str:
    """Names are users' text, so whatever Mermaid or HTML would read as markup becomes an entity."""
    return re.sub(r"[^\w ,.:→-]", lambda match: f"#{ord(match[0])};", label)
