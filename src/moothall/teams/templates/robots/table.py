"""The robot arms, each of which knows only its own panels, and the simulator that checks a plan."""

import json
from pathlib import Path

from moothall import Agent, Draft, Verdict

SCENE = json.loads(Path(__file__).with_name("scene.json").read_bytes())
REACH = SCENE["reach"]
CUBES = SCENE["cubes"]


def arm(name: str) -> Agent:
    def look() -> str:
        """Look at your part of the table."""
        seen = [
            f"The {cube} cube is on panel {place['on']} and must end on panel {place['target']}."
            for cube, place in CUBES.items()
            if place["on"] in REACH[name]
        ]
        return "\n".join([f"The {name} arm reaches the panels {REACH[name]}.", *seen])

    return Agent(
        name,
        description="A robot arm",
        instructions=f"You are the {name} robot arm. You report, and another member plans.",
        strategy={"react": {"rounds": 1}},
        tools=[look],
    )


left = arm("left")
right = arm("right")


def simulator(draft: Draft) -> Verdict:
    """Carry out the plan move by move, and pass it if every cube ends on its target."""
    panels = {cube: place["on"] for cube, place in CUBES.items()}
    for number, move in enumerate(draft.data["moves"], 1):
        if fault := _fault(panels, move["arm"], move["cube"], move["to"]):
            return Verdict("reject", f"Move {number} is impossible: {fault}.")
        panels[move["cube"]] = move["to"]
    for cube, place in CUBES.items():
        if panels[cube] != place["target"]:
            return Verdict(
                "reject", f"The {cube} cube ends on panel {panels[cube]}, off its target."
            )
    return Verdict("pass", "Every cube ends on its target.", evidence=json.dumps(panels))


def _fault(panels: dict[str, int], arm: str, cube: str, to: int) -> str | None:
    """Return why the move is impossible, if it is."""
    if cube not in panels:
        return f"there is no cube '{cube}', only {' and '.join(panels)}"
    for panel in (panels[cube], to):
        if panel not in REACH[arm]:
            return f"{arm} cannot reach panel {panel} to move {cube}"
    return f"panel {to} is taken" if to in panels.values() else None
