"""Find the smallest team of agents that has the skills which a goal needs, and invite it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from moothall.agents.llm.model_role import ModelRole
from moothall.models.json_schemas import STRING_SCHEMA, object_schema
from moothall.protocol.values import JsonObject
from moothall.protocol.work.board import Candidate
from moothall.protocol.work.moves import Invite
from moothall.runtime.work import Work

PLAN_KEY = "recruits"
"""The key in the room's state that says which agent was invited for each skill."""
MAX_SKILLS = 6
MIN_RELATIVE_FIT = 0.8
"""An agent has a skill if it fits it at least this well, as a share of the best fit."""

_MAX_CANDIDATES = 4
_WHICH_SKILLS = (
    "Which skills does the goal need? Name as few as will do, each in a few plain words, as an "
    "agent would describe itself. Planning and checking are taken care of."
)


@dataclass(frozen=True)
class TeamPlan:
    """The agents to invite, and the skills for which none was found."""

    chosen: Mapping[str, str]
    """An agent's handle for each skill."""
    missing: Sequence[str] = ()

    @property
    def missing_message(self) -> str:
        skills = ", ".join(f"'{skill:.200}'" for skill in self.missing)
        return f"No agent that is available has the skill {skills or 'for this goal'}."

    async def invite(self, work: Work) -> Invite:
        """Add the plan to the room's state, and return the move that invites its agents."""
        await work.state.set(PLAN_KEY, {**await read_plan(work), **self.chosen})
        return Invite(list(dict.fromkeys(self.chosen.values())), "\n".join(self.chosen))


async def read_plan(work: Work) -> dict[str, str]:
    """Return the agent that has been invited for each skill."""
    stored = await work.state.get(PLAN_KEY)
    if not isinstance(stored, dict):  # any member could have overwritten it
        return {}
    return {skill: agent for skill, agent in stored.items() if isinstance(agent, str)}


async def plan_with_model(role: ModelRole, *, max_skills: int | None = None) -> TeamPlan:
    """Ask the model which skills the goal needs, and find agents for those."""
    skills: JsonObject = {"type": "array", "items": STRING_SCHEMA, "minItems": 1}
    if max_skills:
        skills["maxItems"] = max_skills
    choice = await role.decide("skills", _WHICH_SKILLS, object_schema(skills=skills))
    plan = await plan_for_skills(role.work, choice["skills"])
    if not (plan.chosen and plan.missing):
        return plan
    # A model tends to name more skills than it needs.
    question = f"{plan.missing_message} These are at hand: {', '.join(plan.chosen)}. Will they do?"
    choice = await role.decide("enough", question, object_schema(enough={"type": "boolean"}))
    return TeamPlan(plan.chosen) if choice["enough"] else plan


async def plan_for_skills(work: Work, skills: Sequence[str]) -> TeamPlan:
    """Search the hub for each skill, and return the smallest team that covers them."""
    wanted = list(dict.fromkeys(filter(None, map(str.strip, skills))))[:MAX_SKILLS]
    return smallest_team({skill: await work.context.search_agents(skill) for skill in wanted})


async def plan_replacements(work: Work, declined: Sequence[str]) -> TeamPlan:
    """Find other agents for the skills whose agents declined their invitations."""
    invited = await read_plan(work)
    skills = [skill for skill, agent in invited.items() if agent in declined]
    return await plan_for_skills(work, skills)


def smallest_team(found: Mapping[str, Sequence[Candidate]]) -> TeamPlan:
    """Choose one of each skill's candidates: the fewest agents, and among those the best fit."""
    qualified = {skill: _qualified(candidates) for skill, candidates in found.items() if candidates}
    team = min(product(*qualified.values()), key=_team_cost)
    chosen = {skill: pick.handle for skill, pick in zip(qualified, team, strict=True)}
    return TeamPlan(chosen, missing=[skill for skill in found if skill not in qualified])


def _qualified(candidates: Sequence[Candidate]) -> list[Candidate]:
    min_fit = MIN_RELATIVE_FIT * candidates[0].fit
    return [candidate for candidate in candidates[:_MAX_CANDIDATES] if candidate.fit >= min_fit]


def _team_cost(picks: Sequence[Candidate]) -> tuple[int, float]:
    return len({pick.handle for pick in picks}), -sum(pick.fit for pick in picks)
