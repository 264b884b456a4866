"""Have a small model search in steps: a question, what it finds, and then the next question.

Every member tries a question before anyone asks the next, so a team reads what one agent would that
held all of its documents. The model is never asked whether it knows enough, since it says so after
the first fact. Nor does it sum up as it goes, since it would build on what it had made up.
"""

from collections.abc import Sequence
from dataclasses import replace

from moothall.agents import quotes
from moothall.agents.llm.findings import Findings
from moothall.agents.llm.mind import Mind
from moothall.agents.llm.model_role import ModelRole
from moothall.agents.llm.tool_menu import choose_search
from moothall.agents.sources.closest import closest_passages
from moothall.agents.sources.questions import questions_so_far, untried_questions, yet_to_try
from moothall.formats.text import shorten
from moothall.models.json_schemas import object_schema
from moothall.models.prompt import Prompt
from moothall.protocol.values import JsonObject
from moothall.protocol.work.tool_uses import PAGING_TOOLS, Source
from moothall.runtime.prompts.passages import earlier_conversation
from moothall.runtime.prompts.tuning import tuning_for
from moothall.threads import run_in_thread
from moothall.tools.core.outcome import ToolOutcome

_MAX_QUESTIONS = 4
_REWRITE = (
    "Rewrite the goal as a simpler question, by putting in the names that the passages give. Ask "
    "only for the one fact that they still lack. Reply in JSON, with `question`."
)
_NAME_IT = (
    "Say in `name` which person, place or thing in the passage the goal leads to. Then ask the "
    "`question` about it that would reach the goal, with that name in it. Reply in JSON."
)
_REWORD = "Give as `question` only the two or three words of the goal that matter most."
_SHORT_TEXT: JsonObject = {"type": "string", "minLength": 1, "maxLength": 150}
_QUESTION = object_schema(question=_SHORT_TEXT)
_NAMED_QUESTION = object_schema(name=_SHORT_TEXT, question=_SHORT_TEXT)


def searches_in_steps(role: ModelRole) -> bool:
    """Return whether the role is that of a small author whose tools only find passages."""
    toolbox = role.toolbox
    if not (toolbox and toolbox.source_tools and tuning_for(role.model).searches_in_steps):
        return False
    offered = {action.name for action in toolbox.offered}
    return not role.work.draft and offered <= {*toolbox.source_tools, *PAGING_TOOLS}


async def search_in_steps(role: ModelRole) -> ModelRole:
    """Return the role with its findings, once it has no new question or the others are to try."""
    work = role.work
    mind = Mind(role, None)
    questions = questions_so_far(work)
    outcomes = [await _search(mind, question) for question in untried_questions(work)]
    while True:
        found = _all_found(role, outcomes)
        closest = await run_in_thread(closest_passages, questions, found)
        if len(questions) >= _MAX_QUESTIONS or yet_to_try(work, questions[-1]):
            break
        has_news = closest != await run_in_thread(closest_passages, questions[:-1], found)
        if not (has_news or len(questions) == 1):
            break
        question = await _next_question(role, questions, closest)
        if question.casefold() in ("", *map(str.casefold, questions)):
            break
        questions.append(question)
        outcomes.append(await _search(mind, question))

    # A vague request, as for a summary, fits no passage closely.
    passages = closest if closest or yet_to_try(work, questions[-1]) else found
    return _with_findings(role, Findings(questions[-1], passages), outcomes)


async def _search(mind: Mind, question: str) -> ToolOutcome:
    return await mind.use(*await choose_search(mind, question))


def _all_found(role: ModelRole, outcomes: Sequence[ToolOutcome]) -> list[Source]:
    own = (source for outcome in outcomes for source in outcome.sources)
    short = (Source(each.name, shorten(each.text, quotes.MAX_CHARACTERS)) for each in own)
    return list(dict.fromkeys([*quotes.quoted(role.work), *map(quotes.as_quoted, short)]))


async def _next_question(
    role: ModelRole, questions: Sequence[str], passages: Sequence[Source]
) -> str:
    request = questions[0]
    shown = (*Findings("", passages).as_passages, *earlier_conversation(role.work))

    async def ask(instruction: str, schema: JsonObject, purpose: str) -> str:
        question = f"The goal: {request}\n{instruction}"
        prompt = Prompt(role.system_prompt, shown).with_question(question, schema)
        reply = await role.work.context.models.ask_for_object(role.model, prompt, purpose)
        return str(reply["question"]).strip()

    question = await ask(
        _REWRITE if passages else _REWORD, _QUESTION, f"draft question {len(questions)}"
    )
    if len(passages) == len(questions) == 1 and not _has_new_name(question, request):
        return await ask(_NAME_IT, _NAMED_QUESTION, "draft question with a name")
    return question


def _has_new_name(question: str, request: str) -> bool:
    from moothall.search.names import names_in
    from moothall.search.words import stem_words

    return not all(name <= set(stem_words(request)) for name in names_in(question))


def _with_findings(
    role: ModelRole, findings: Findings, outcomes: Sequence[ToolOutcome]
) -> ModelRole:
    cut = {s.name for each in outcomes for s in each.sources if len(s.text) > quotes.MAX_CHARACTERS}
    partly_read = (f"a part of {each.name}" for each in findings.passages if each.name in cut)
    role.work.context.disclose(unseen=list(partly_read))
    without_passages = [] if findings.passages else [each for each in outcomes if not each.sources]
    return replace(role.with_notes(without_passages), findings=findings, calls_tools=False)
