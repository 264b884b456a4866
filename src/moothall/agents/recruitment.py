"""From the skills that a goal needs to the smallest team that has them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from moothall.formats.tables.reader import is_table_file
from moothall.protocol.work.board import Candidate
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.moves import Invite
from moothall.runtime.work import Work

PLAN_KEY = "recruits"
"""The key of the room's state that says whom each skill was meant for."""

_MOST_SKILLS = 6
_MOST_CANDIDATES = 4
_NEAR = 0.8
"""An agent has a skill if it fits it at least this well, as a share of the best fit."""
_OPENERS = (
    "can|could|what|how|where|which|is|are|any|find|give|tell|show|suggest|recommend|provide|check|"
    "let|help|write|translate|explain|summari[sz]e"
)
"""After "and", these begin another request."""
_CLAUSE_END = re.compile(
    r"(?<=[.;!?])\s+|,?\s+(?:and then|then|and also|as well as|along with)\s+|,\s+and\s+"
    rf"|\s+and\s+(?=(?:{_OPENERS})\b)"
)


@dataclass(frozen=True)
class TeamPlan:
    chosen: Mapping[str, str]
    """For each skill, an agent."""
    missing: Sequence[str] = ()

    @property
    def missing_message(self) -> str:
        skills = ", ".join(f"'{skill:.200}'" for skill in self.missing)
        return f"No agent that is available has the skill {skills or 'for this goal'}."

    async def invite(self, work: Work) -> Invite:
        await work.state.set(PLAN_KEY, {**await read_plan(work), **self.chosen})
        return Invite(list(dict.fromkeys(self.chosen.values())), "\n".join(self.chosen))


async def read_plan(work: Work) -> dict[str, str]:
    stored = await work.state.get(PLAN_KEY)  # any member could have overwritten it
    pairs = stored.items() if isinstance(stored, dict) else ()
    return {skill: agent for skill, agent in pairs if isinstance(agent, str)}


async def plan_for_skills(work: Work, skills: Sequence[str]) -> TeamPlan:
    wanted = list(dict.fromkeys(filter(None, map(str.strip, skills))))[:_MOST_SKILLS]
    return _smallest({skill: await work.search(skill) for skill in wanted})


async def plan_by_search(work: Work) -> TeamPlan:
    """With no model: the goal is the skill, unless its clauses call for different agents."""
    coding = work.brief.floor and "python_tests" in work.brief.floor.checks
    hint = " (Python code)" if coding else _hint_from(work.artifacts)
    whole = {work.goal: await work.search(work.goal + hint)}
    best = whole[work.goal][0].fit if whole[work.goal] else 0
    clauses = [c for c in _CLAUSE_END.split(work.goal) if len(c.split()) > 2 and not hint]
    parts = {
        clause: await work.search(clause)
        for clause in clauses[:_MOST_SKILLS]
        if clause != work.goal
    }
    clear = _smallest(
        {c: found for c, found in parts.items() if found and found[0].fit > _NEAR * best}
    )
    return clear if len(set(clear.chosen.values())) > 1 else _smallest(whole)


def _hint_from(files: Sequence[Artifact]) -> str:
    if any(is_table_file(file.name) for file in files):
        return " (analyse and chart the data in CSV files)"
    return " (research it in the given documents)" if len(files) > 1 else ""


async def plan_replacements(work: Work, declined: Sequence[str]) -> TeamPlan:
    """For the skills whose agents have turned their invitations down."""
    return await plan_for_skills(
        work, [s for s, agent in (await read_plan(work)).items() if agent in declined]
    )


def _smallest(found: Mapping[str, Sequence[Candidate]]) -> TeamPlan:
    able = {
        skill: [c for c in candidates[:_MOST_CANDIDATES] if c.fit >= _NEAR * candidates[0].fit]
        for skill, candidates in found.items()
        if candidates
    }
    team = min(
        product(*able.values()),
        key=lambda picks: (len({pick.handle for pick in picks}), -sum(pick.fit for pick in picks)),
    )
    chosen = {skill: pick.handle for skill, pick in zip(able, team, strict=True)}
    return TeamPlan(chosen, [skill for skill in found if skill not in able])
