"""Form a team: name the skills that a goal needs, search for each, read the cards, and choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from moothall.agents.llm.model_role import ModelRole
from moothall.formats.text import shorten
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema
from moothall.protocol.values import Json, digest_of
from moothall.protocol.work.board import Candidate
from moothall.protocol.work.moves import Invite
from moothall.runtime.prompts.tuning import tuning_for
from moothall.runtime.work import Work

_PLAN_KEY = "recruits"
"""The key in the room's state that says for which skills each agent was invited."""
_MAX_SKILLS = 6
_MAX_BOUNDED_SKILLS = 3
_MAX_QUERY = 400
_WHICH_SKILLS = (
    "List as `skills` the separate things that the goal asks for, each in a few plain words. If it "
    "asks for one thing, list only that, and do not break it into steps."
)
_WHICH_AGENTS = (
    "Choose the one `agent` that is best made for this goal. Only if the goal also asks for "
    "another kind of work, which that agent cannot do, list the `others` that are needed."
)
_WHICH_ARE_LACKING = (
    " List as `lacking` any skill that none of them has and that the goal cannot do without, or "
    "leave that key out."
)


@dataclass(frozen=True)
class TeamPlan:
    """The agents to invite, and the needed skills for which there is none."""

    chosen: Mapping[str, Sequence[str]]
    """The skills for which each agent was found, by its handle."""
    missing: Sequence[str] = ()

    @property
    def missing_message(self) -> str:
        skills = ", ".join(f"'{skill:.200}'" for skill in self.missing)
        return f"No agent that is available has the skill {skills or 'for this goal'}."

    async def invite(self, work: Work) -> Invite:
        """Add the plan to the room's state, and return the move that invites its agents."""
        floor = work.context.brief.floor
        replaced = floor.declined if floor else ()
        plan = {**await _read_plan(work), **self.chosen}
        kept = {agent: list(skills) for agent, skills in plan.items() if agent not in replaced}
        await work.state.set(_PLAN_KEY, kept)
        skills = dict.fromkeys(skill for skills in self.chosen.values() for skill in skills)
        return Invite(list(self.chosen), "\n".join(skills))


async def plan_team(role: ModelRole) -> TeamPlan:
    """Ask the model which skills the goal needs, and have it choose agents for those."""
    skills = array_schema(STRING_SCHEMA, tuning_for(role.model).list_limit(_MAX_BOUNDED_SKILLS))
    schema = object_schema(skills={**skills, "minItems": 1})
    choice = await _as_recruiter(role).decide("skills", _WHICH_SKILLS, schema)
    found = await _search(role, choice["skills"])
    # A skill that is badly put must not hide an agent that fits the goal itself.
    goal = shorten(role.work.goal, _MAX_QUERY)
    by_goal = await _search(role, [goal])
    return await _choose(role, by_goal | found if any(by_goal.values()) else found)


async def plan_for_skills(role: ModelRole, skills: Sequence[str]) -> TeamPlan:
    """Search for each skill, and let the model choose among what is found."""
    return await _choose(role, await _search(role, skills))


async def plan_replacements(role: ModelRole, declined: Sequence[str]) -> TeamPlan:
    """Find other agents for the skills whose agents declined their invitations."""
    invited = await _read_plan(role.work)
    skills = [skill for agent in declined for skill in invited.get(agent, ())]
    return await plan_for_skills(role, skills)


async def _search(role: ModelRole, skills: Sequence[str]) -> dict[str, Sequence[Candidate]]:
    wanted = list(dict.fromkeys(filter(None, map(str.strip, skills))))[:_MAX_SKILLS]
    shown = tuning_for(role.model).max_candidates
    return {skill: (await role.work.context.search_agents(skill))[:shown] for skill in wanted}


async def _choose(role: ModelRole, found: Mapping[str, Sequence[Candidate]]) -> TeamPlan:
    cards = {each.handle: each.description for candidates in found.values() for each in candidates}
    if not cards:
        return TeamPlan({}, missing=list(found))
    if len(cards) == 1 and all(found.values()):
        return TeamPlan({handle: list(found) for handle in cards})
    choice = await _read_cards(role, cards, list(found))
    chosen = {
        handle: [skill for skill in found if any(each.handle == handle for each in found[skill])]
        for handle in (choice["agent"], *choice.get("others", ()))
    }
    return TeamPlan(chosen, missing=choice.get("lacking", ()))


async def _read_cards(
    role: ModelRole, cards: Mapping[str, str], skills: Sequence[str]
) -> dict[str, Any]:
    """Ask for one agent first. Asked for a list, a small model fills it."""
    tuning = tuning_for(role.model)
    others = array_schema(enum_schema(cards), tuning.list_limit(_MAX_BOUNDED_SKILLS - 1))
    fields: dict[str, Json] = {"agent": enum_schema(cards), "others": others}
    required = list(fields) if tuning.bounds_replies else ["agent"]
    request = _WHICH_AGENTS
    if tuning.offers_way_out:
        fields["lacking"] = array_schema(enum_schema(skills), None)
        request += _WHICH_ARE_LACKING
    lines = [
        "The agents that a search found, as they describe themselves:",
        *(f"{handle}: {' '.join(description.split())}" for handle, description in cards.items()),
        f"\nWhat is needed: {'; '.join(skills)}",
        request,
    ]
    question = "\n".join(lines)
    purpose = f"agents {digest_of(question)[:12]}"
    return await _as_recruiter(role).decide(purpose, question, object_schema(required, **fields))


def _as_recruiter(role: ModelRole) -> ModelRole:
    """Return the role without its turn's instruction, which would have it plan the work."""
    return replace(role, work=replace(role.work, instruction="You choose who joins the team."))


async def _read_plan(work: Work) -> dict[str, list[str]]:
    """Return the skills for which each agent has been invited."""
    stored = await work.state.get(_PLAN_KEY)
    if not isinstance(stored, dict):  # any member could have overwritten it
        return {}
    return {agent: list(map(str, each)) for agent, each in stored.items() if isinstance(each, list)}
