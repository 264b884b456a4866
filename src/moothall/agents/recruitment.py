"""Form a team: name the skills that a goal needs, search for each, read the cards, and choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from moothall.agents.llm.model_role import ModelRole
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema
from moothall.protocol.values import Json, digest_of
from moothall.protocol.work.board import Candidate
from moothall.protocol.work.moves import Invite
from moothall.runtime.prompts.tuning import tuning_for
from moothall.runtime.work import Work

_PLAN_KEY = "recruits"
"""The key in the room's state that says which agent was invited for each skill."""
_MAX_SKILLS = 6
_MAX_BOUNDED_SKILLS = 3
_WHICH_SKILLS = (
    "List as `skills` the separate things that the goal asks for, each in a few plain words. If it "
    "asks for one thing, list only that, and do not break it into steps."
)
_WHICH_AGENTS = (
    "Choose the `agents` to invite: one for each skill, and the same one for several if it has "
    "them all. Prefer an agent that is made for just such work."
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
        agents = {skill: agent for agent, skills in self.chosen.items() for skill in skills}
        await work.state.set(_PLAN_KEY, {**await _read_plan(work), **agents})
        return Invite(list(self.chosen), "\n".join(agents))


async def plan_team(role: ModelRole) -> TeamPlan:
    """Ask the model which skills the goal needs, and have it choose agents for those."""
    skills = array_schema(STRING_SCHEMA, tuning_for(role.model).list_limit(_MAX_BOUNDED_SKILLS))
    schema = object_schema(skills={**skills, "minItems": 1})
    choice = await _as_recruiter(role).decide("skills", _WHICH_SKILLS, schema)
    return await plan_for_skills(role, choice["skills"])


async def plan_for_skills(role: ModelRole, skills: Sequence[str]) -> TeamPlan:
    """Search for each skill, and let the model choose among what is found."""
    wanted = list(dict.fromkeys(filter(None, map(str.strip, skills))))[:_MAX_SKILLS]
    shown = tuning_for(role.model).max_candidates
    found = {skill: (await role.work.context.search_agents(skill))[:shown] for skill in wanted}
    handles = {candidate.handle for candidates in found.values() for candidate in candidates}
    if not handles:
        return TeamPlan({}, missing=wanted)
    if len(handles) == 1 and all(found.values()):
        return TeamPlan({handles.pop(): wanted})
    return await _choose(role, found)


async def plan_replacements(role: ModelRole, declined: Sequence[str]) -> TeamPlan:
    """Find other agents for the skills whose agents declined their invitations."""
    invited = await _read_plan(role.work)
    skills = [skill for skill, agent in invited.items() if agent in declined]
    return await plan_for_skills(role, skills)


async def _choose(role: ModelRole, found: Mapping[str, Sequence[Candidate]]) -> TeamPlan:
    tuning = tuning_for(role.model)
    cards = {each.handle: each.description for candidates in found.values() for each in candidates}
    agents = array_schema(enum_schema(cards), tuning.list_limit(len(found)))
    fields: dict[str, Json] = {"agents": {**agents, "minItems": 1}}
    request = _WHICH_AGENTS
    if tuning.offers_way_out:
        fields = {"agents": agents, "lacking": array_schema(enum_schema(found), None)}
        request += _WHICH_ARE_LACKING
    lines = [
        f"The skills that are needed: {'; '.join(found)}",
        "The agents that a search found, as they describe themselves:",
        *(f"{handle}: {' '.join(description.split())}" for handle, description in cards.items()),
        request,
    ]
    question = "\n".join(lines)
    purpose = f"agents {digest_of(question)[:12]}"
    choice = await _as_recruiter(role).decide(
        purpose, question, object_schema(["agents"], **fields)
    )
    chosen = {
        handle: [skill for skill in found if any(each.handle == handle for each in found[skill])]
        for handle in choice["agents"]
    }
    return TeamPlan(chosen, missing=choice.get("lacking") or ([] if chosen else list(found)))


def _as_recruiter(role: ModelRole) -> ModelRole:
    """Return the role without its turn's instruction, which would have it plan the work."""
    return replace(role, work=replace(role.work, instruction="You choose who joins the team."))


async def _read_plan(work: Work) -> dict[str, str]:
    """Return the agent that has been invited for each skill."""
    stored = await work.state.get(_PLAN_KEY)
    if not isinstance(stored, dict):  # any member could have overwritten it
        return {}
    return {skill: agent for skill, agent in stored.items() if isinstance(agent, str)}
