"""Form a team: name the skills that a goal needs, search for each, read the cards, and choose."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from moothall.agents.llm.model_role import ModelRole
from moothall.formats.text import shorten
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema
from moothall.protocol.team.cards import handle_for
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
_MIN_SKILL_FIT = 0.9
"""A skill is a mere step unless an agent fits it this share as well as one fits the whole goal."""
_WHICH_SKILLS = (
    "List as `skills` the separate things that the goal asks for, each in a few plain words. If it "
    "asks for one thing, list only that, and do not break it into steps."
)
_NAME_EACH_SOURCE = (
    " Each is used to search for an agent, so also list each source or tool that the answer needs."
)
_WHICH_AGENT = "Choose the one `agent` that is best made for this goal."
_WHICH_AGENT_FOR_EACH = (
    "For each thing that is needed, name the agent that is best made for it. One agent may do "
    "several."
)
_WHICH_ARE_LACKING = (
    " List as `lacking` any skill that none of them has and that the goal cannot do without, or "
    "leave that key out."
)

_Found = dict[str, Sequence[Candidate]]
"""The agents that searches have found, by their queries."""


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
    tuning = tuning_for(role.model)
    skills = array_schema(STRING_SCHEMA, tuning.list_limit(_MAX_BOUNDED_SKILLS))
    schema = object_schema(skills={**skills, "minItems": 1})
    request = _WHICH_SKILLS if tuning.bounds_replies else f"{_WHICH_SKILLS}{_NAME_EACH_SOURCE}"
    choice = await _as_recruiter(role).decide("skills", request, schema)
    found = await _search(role, choice["skills"])
    # A skill that is badly put must not hide an agent that fits the goal itself.
    goal = shorten(role.work.goal, _MAX_QUERY)
    by_goal = await _search(role, [goal])
    return await _choose(role, found, by_goal if any(by_goal.values()) else {})


async def plan_for_skills(role: ModelRole, skills: Sequence[str]) -> TeamPlan:
    """Search for each skill, and let the model choose among what is found."""
    return await _choose(role, await _search(role, skills), {})


async def plan_replacements(role: ModelRole, declined: Sequence[str]) -> TeamPlan:
    """Find other agents for the skills whose agents declined their invitations."""
    invited = await _read_plan(role.work)
    skills = [skill for agent in declined for skill in invited.get(agent, ())]
    return await plan_for_skills(role, skills)


async def _search(role: ModelRole, skills: Sequence[str]) -> _Found:
    wanted = list(dict.fromkeys(filter(None, map(str.strip, skills))))[:_MAX_SKILLS]
    shown = tuning_for(role.model).max_candidates
    return {skill: (await role.work.context.search_agents(skill))[:shown] for skill in wanted}


async def _choose(role: ModelRole, by_skill: _Found, by_goal: _Found) -> TeamPlan:
    """Return the plan. The model is asked only if the searches leave a choice."""
    found = by_goal | by_skill
    cards = {each.handle: each.description for candidates in found.values() for each in candidates}
    if not cards:
        return TeamPlan({}, missing=list(found))
    if len(cards) == 1 and all(found.values()):
        return TeamPlan({handle: list(found) for handle in cards})

    skills = [skill for skill in by_skill if by_skill[skill]]
    if len(skills) > 1:
        return await _choose_for_each_skill(role, cards, by_skill, by_goal)
    choice = await _read_cards(role, cards, found, _WHICH_AGENT, {"agent": list(cards)})
    return TeamPlan({choice["agent"]: skills or list(by_goal)}, missing=choice.get("lacking", ()))


async def _choose_for_each_skill(
    role: ModelRole, cards: Mapping[str, str], by_skill: _Found, by_goal: _Found
) -> TeamPlan:
    """Ask for one agent for each skill. Asked for a team, a small model lists look-alikes."""
    skills_by_key: dict[str, str] = {}
    for skill in filter(by_skill.get, by_skill):
        skills_by_key[handle_for(skill, ["lacking", *skills_by_key])] = skill
    is_bounded = tuning_for(role.model).bounds_replies
    options = {
        key: _options_for(by_skill[skill], *by_goal.values()) if is_bounded else list(cards)
        for key, skill in skills_by_key.items()
    }
    # A key keeps only the Latin letters of its skill.
    keys = (f"`{k}`" if s.isascii() else f"`{k}` ({s})" for k, s in skills_by_key.items())
    request = f"{_WHICH_AGENT_FOR_EACH} The keys are {', '.join(keys)}."
    choice = await _read_cards(role, cards, by_skill, request, options)
    chosen: dict[str, list[str]] = {}
    for key, skill in skills_by_key.items():
        chosen.setdefault(choice[key], []).append(skill)
    return TeamPlan(chosen, missing=choice.get("lacking", ()))


def _options_for(for_skill: Sequence[Candidate], for_goal: Sequence[Candidate] = ()) -> list[str]:
    """Return whom a small model may pick for a skill. It lists the steps of one job as skills."""
    is_mere_step = for_goal and for_skill[0].fit < _MIN_SKILL_FIT * for_goal[0].fit
    return _handles(for_goal[:1]) if is_mere_step else _handles(for_skill, for_goal)


def _handles(*found: Sequence[Candidate]) -> list[str]:
    return list(dict.fromkeys(each.handle for candidates in found for each in candidates))


async def _read_cards(
    role: ModelRole,
    cards: Mapping[str, str],
    needs: Collection[str],
    request: str,
    options: Mapping[str, Sequence[str]],
) -> dict[str, Any]:
    """Return the handle that the model picks for each key of `options`, and what is `lacking`."""
    fields: dict[str, Json] = {key: enum_schema(handles) for key, handles in options.items()}
    if tuning_for(role.model).offers_way_out:
        fields["lacking"] = array_schema(enum_schema(needs), None)
        request += _WHICH_ARE_LACKING
    lines = [
        "The agents that a search found, as they describe themselves:",
        *(f"{handle}: {' '.join(description.split())}" for handle, description in cards.items()),
        f"\nWhat is needed: {'; '.join(needs)}",
        request,
    ]
    question = "\n".join(lines)
    purpose = f"agents {digest_of(question)[:12]}"
    return await _as_recruiter(role).decide(purpose, question, object_schema(options, **fields))


def _as_recruiter(role: ModelRole) -> ModelRole:
    """Return the role without its turn's instruction, which would have it plan the work."""
    return replace(role, work=replace(role.work, instruction="You choose who joins the team."))


async def _read_plan(work: Work) -> dict[str, list[str]]:
    """Return the skills for which each agent has been invited."""
    stored = await work.state.get(_PLAN_KEY)
    if not isinstance(stored, dict):  # any member could have overwritten it
        return {}
    return {agent: list(map(str, each)) for agent, each in stored.items() if isinstance(each, list)}
