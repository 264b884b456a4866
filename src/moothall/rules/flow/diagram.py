"""Draw a team's flow as a Mermaid flowchart."""

import re

from moothall.protocol.team.charter import Charter
from moothall.protocol.team.flow import DONE, FAILED, Flow, Step

_SHAPES = {"task": '["{}"]', "turn": '(["{}"])', "split": '{{{{"{}"}}}}'}
_ARROWS = {"reject": "-.->", "error": "-.->", "stall": "-.->"}


def to_mermaid(charter: Charter) -> str:
    """Return the flowchart's source, with a node for each step and an arrow for each edge."""
    steps = charter.flow.steps
    nodes = {name: f"s{number}" for number, name in enumerate(steps)} | {DONE: DONE, FAILED: FAILED}
    lines = ["flowchart TD", f"goal((goal)) --> {nodes[charter.flow.start]}"]
    for name, step in steps.items():
        label = "<br/>".join(map(_escape, filter(None, (name, *_notes(charter, step)))))
        lines.append(nodes[name] + _SHAPES[step.kind].format(label))
    targets = set()
    returns_to = _result_targets(charter.flow)
    for name, step in steps.items():
        edges: list[tuple[str, str]] = [
            *(("branch", branch) for branch in step.branches),
            *step.on.items(),
            *(("say", choice) for choice in step.choices),
        ]
        for signal, target in edges:
            if target == DONE and name in returns_to:
                signal = "result"
                target = returns_to[name]
            lines.append(f"{nodes[name]} {_ARROWS.get(signal, '-->')}|{signal}| {nodes[target]}")
            targets.add(target)
    lines += [f"{end}((({end})))" for end in (DONE, FAILED) if end in targets]
    return "\n    ".join(lines)


def _result_targets(flow: Flow) -> dict[str, str]:
    """For each step that only a subtask takes, return the step that its result goes back to."""
    returns_to: dict[str, str | None] = {}
    waiting: list[tuple[str, str | None]] = [(flow.start, None)]
    for name, target in waiting:
        step = flow.steps.get(name)
        if step and name not in returns_to:
            returns_to[name] = target
            waiting += [
                (to, name if signal == "assign" else target) for signal, to in step.on.items()
            ]
            waiting += [(choice, target) for choice in step.choices]
            waiting += [(branch, name) for branch in step.branches]
    return {name: target for name, target in returns_to.items() if target}


def _notes(charter: Charter, step: Step) -> list[str]:
    """Return the lines under a step's name: who acts there, and what its drafts must meet."""
    names = [charter.members[handle].name for handle in step.speakers]
    if step.kind == "split":
        who = step.pick if step.pick != "vote" else f"vote of {', '.join(names) or 'all'}"
    elif step.in_turn:
        who = " → ".join(charter.members[handle].name for handle in charter.speakers)
    else:
        who = ", ".join(names) or ("best bid" if step.bids else "any member")
    required = (*step.requires.artifacts, *step.requires.keys)
    return [
        who,
        f"checks: {', '.join(step.checks)}" if step.checks else "",
        f"requires: {', '.join(required)}" if required else "",
        f"quorum: {step.quorum}" if step.quorum else "",
    ]


def _escape(label: str) -> str:
    """Escape a label. Names are users' text, which Mermaid or HTML might read as markup."""
    return re.sub(r"[^\w ,.:→-]", lambda match: f"#{ord(match[0])};", label)
