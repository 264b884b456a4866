"""Choose the model that judges a draft, and ask it for its verdict."""

from collections.abc import AsyncIterator
from functools import partial

from moothall.models.prompt import Prompt
from moothall.models.spec import ModelLadder, ModelSpec
from moothall.parsing.verdicts import parse_verdict
from moothall.protocol.work.authorship import share_a_model
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.prompts.tuning import tuning_for
from moothall.runtime.work import Work


async def ask_opinion(work: Work, model: ModelSpec, prompt: Prompt, purpose: str) -> Verdict:
    """Return the model's verdict. A reply that cannot be parsed is sent back to it."""
    read = partial(parse_verdict, shown=prompt.user_text)
    return read(await work.context.models.ask(model, prompt, purpose, read=read))


async def choose_judge(work: Work, own: ModelLadder | None = None) -> ModelSpec:
    """Return the check's `own` model, or else the team's strongest that did not write the draft."""
    resources = work.context.resources
    if own:
        return resources.strongest_model(own)
    return await anext(other_models(work), resources.strongest_model())


async def other_models(work: Work) -> AsyncIterator[ModelSpec]:
    """Yield the team's models that did not write the draft, and may check it, strongest first."""
    resources = work.context.resources
    brief = work.context.brief
    taken = list(brief.author.models) if brief.author else []
    for candidate in resources.all_model_specs:
        if tuning_for(candidate).strength < tuning_for(resources.strongest_model()).strength:
            continue  # it would be a worse judge than the author's own model
        name = (await resources.open_model(candidate)).spec.name
        if not (share_a_model([name], taken) or brief.permits.model_refusal(name)):
            taken.append(name)
            yield candidate
