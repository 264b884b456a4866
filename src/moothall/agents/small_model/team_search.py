"""Choose a team with no model call, by searching the hub for the goal and for its clauses."""

import re

from moothall.agents.recruitment import MAX_SKILLS, MIN_RELATIVE_FIT, TeamPlan, smallest_team
from moothall.formats.tables.reader import is_table_file
from moothall.runtime.work import Work

_REQUEST_OPENERS = (
    "can|could|what|how|where|which|is|are|any|find|give|tell|show|suggest|recommend|provide|check|"
    "let|help|write|translate|explain|summari[sz]e"
)
"""After "and", these words begin another request."""
_CLAUSE_END = re.compile(
    r"(?<=[.;!?])\s+|,?\s+(?:and then|then|and also|as well as|along with)\s+|,\s+and\s+"
    rf"|\s+and\s+(?=(?:{_REQUEST_OPENERS})\b)"
)


async def plan_by_search(work: Work) -> TeamPlan:
    """Return one agent for the whole goal, unless its clauses clearly call for different ones."""
    hint = _search_hint(work)
    for_whole_goal = await work.context.search_agents(work.goal + hint)
    min_fit = MIN_RELATIVE_FIT * for_whole_goal[0].fit if for_whole_goal else 0

    by_clause = {}
    for clause in [] if hint else _clauses(work.goal):
        candidates = await work.context.search_agents(clause)
        if candidates and candidates[0].fit > min_fit:
            by_clause[clause] = candidates
    divided = smallest_team(by_clause)
    if len(set(divided.chosen.values())) > 1:
        return divided
    return smallest_team({work.goal: for_whole_goal})


def _clauses(goal: str) -> list[str]:
    clauses = [clause for clause in _CLAUSE_END.split(goal) if len(clause.split()) > 2]
    return [clause for clause in clauses[:MAX_SKILLS] if clause != goal]


def _search_hint(work: Work) -> str:
    """Return words to add to the search, if the room's checks or files show the kind of work."""
    floor = work.context.brief.floor
    if floor and "python_tests" in floor.checks:
        return " (Python code)"
    if any(is_table_file(file.name) for file in work.artifacts):
        return " (analyse and chart the data in CSV files)"
    if len(work.artifacts) > 1:
        return " (research it in the given documents)"
    return ""
