"""The planner's strategy and tool. Neither reads the scene: they know only what the arms told."""

from collections import deque

from pydantic import BaseModel

from moothall import Completion, Mind

Move = dict[str, str | int]


class Cube(BaseModel):
    colour: str
    is_on: int
    target: int


async def plan(mind: Mind) -> Completion:
    """Have the model state the problem, and hand in the moves as found, since it may miscopy."""
    aim = "Include all that the arms have said."
    problem = await mind.arguments("find_moves", aim, vary=mind.work.attempt > 1)
    outcome = await mind.use("find_moves", problem)
    return Completion(outcome.raw_text)


def find_moves(
    left_reaches: list[int], right_reaches: list[int], cubes: list[Cube]
) -> dict[str, list[Move]]:
    """Find the fewest moves that sort the cubes, from each arm's panels and both arms' cubes."""
    reach = {"left": left_reaches, "right": right_reaches}
    known = {cube.colour: cube for cube in cubes}  # both arms see a cube on a shared panel
    start = tuple(cube.is_on for cube in known.values())
    end = tuple(cube.target for cube in known.values())
    plans: dict[tuple[int, ...], list[Move]] = {start: []}
    waiting = deque([start])
    while waiting:
        places = waiting.popleft()
        if places == end:
            return {"moves": plans[places]}
        for index, colour in enumerate(known):
            for arm, panels in reach.items():
                free = set(panels) - set(places) if places[index] in panels else set()
                for panel in sorted(free):
                    after = (*places[:index], panel, *places[index + 1 :])
                    if after not in plans:
                        plans[after] = [*plans[places], {"arm": arm, "cube": colour, "to": panel}]
                        waiting.append(after)
    raise ValueError("No moves can sort these cubes. Compare them with what the arms have said.")
