"""Show a small model one suspect and the failure, and write its version into the copy."""

import re
from dataclasses import replace
from functools import partial

from moothall.agents.llm.mind import Mind
from moothall.agents.strategies.repair.functions import splice
from moothall.agents.strategies.repair.suspects import Suspect, find_suspects
from moothall.config.options import Options
from moothall.errors import ModelError
from moothall.formats.text import add_fence
from moothall.models.prompt import Passage, Prompt, ReplyForm
from moothall.parsing.code.blocks import find_code_blocks
from moothall.protocol.values import sha256
from moothall.protocol.work.content import Completion
from moothall.protocol.work.moves import Decline
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.work import Work, members_files
from moothall.threads import run_in_thread
from moothall.tools.workspace.lines import clip, take_fitting
from moothall.tools.workspace.tool import FIRST_TEST_RUN, require_copy
from moothall.tools.workspace.tree import Tree

_SYSTEM_PROMPT = "You are an expert programmer. You find a bug, and fix it with a small change."
_SAMPLES = 3
"""How often the model is asked in one attempt, while it only repeats code that it has seen."""
_MAX_FAILURE_CHARACTERS = 500
_TELLING_LINE = re.compile(
    r"^(?:[E>] |\w+ = )|\w*(?:Error|Exception)\b|(?i:assert|expected|exceeded|loop for ever)"
)


class Repair(Options):
    """Have a small model rewrite the function that the goal and the failing tests point to. It
    needs the `workspace` tool, and leaves a capable model to use that."""

    async def __call__(self, mind: Mind) -> Completion | Decline | None:
        work = mind.work
        if not mind.is_small or work.kind != "task" or work.draft:
            return None
        tree = Tree(require_copy(work))
        opening = await mind.toolbox.opening() if mind.toolbox else []
        failures = "".join(part.text for part in opening if part.name == FIRST_TEST_RUN)
        await run_in_thread(_start_afresh, work)
        suspects = await run_in_thread(find_suspects, tree, work.prompt, failures)
        if not suspects:
            return Decline(
                "Neither the goal nor the tests point to code that is short enough for a small "
                "model. Name the function in the goal, or use a stronger model."
            )
        suspect = suspects[(work.attempt - 1) % len(suspects)]
        work.context.disclose(unseen=[f"the repository, except for {suspect}"])
        ask = partial(_ask_for_code, mind, suspect, _present(work, suspect, failures))
        for sample in range(_SAMPLES):
            if await run_in_thread(_put_in_place, work, tree, suspect, await ask(sample)):
                return Completion(f"Changed {suspect.path}.")
        raise ModelError(f"The model found nothing new to change in {suspect}.")


def _start_afresh(work: Work) -> None:
    """Undo a rejected draft, on which a small model would only pile further mistakes."""
    if work.context.brief.rejections:
        copy = require_copy(work)
        copy.reset()
        for patch in filter(is_patch, members_files(work)):
            copy.add_patch(patch.content)


def _present(work: Work, suspect: Suspect, failures: str) -> Prompt:
    """Return the prompt, which is the same at each attempt, so that the model reads it once."""
    telling = filter(_TELLING_LINE.search, failures.split("\n"))
    lines = dict.fromkeys(clip(" ".join(line.split()), 160) for line in telling)
    failure = "\n".join(take_fitting(lines, _MAX_FAILURE_CHARACTERS))
    texts = (
        f"{suspect.path}:\n{add_fence(suspect.shown)}",
        failure and f"The tests fail:\n{failure}",
        f"The request: {work.prompt}",
    )
    return Prompt(_SYSTEM_PROMPT, tuple(Passage(text, whole=True) for text in texts if text))


async def _ask_for_code(mind: Mind, suspect: Suspect, prompt: Prompt, sample: int) -> str:
    """Ask for the cause first. Asked for code at once, the model mostly copies what it sees."""
    work = mind.work
    models = work.context.models
    prompt = replace(prompt, vary=bool(sample or work.attempt > 1 or work.context.brief.error))
    question = prompt.with_question("Which line is wrong, and what should it be? Be brief.")
    cause = await models.ask(mind.model, replace(question, form="note"), f"draft cause {sample}")
    await mind.note(cause)

    what = f"function {suspect.function.node.name}" if suspect.function else "file"
    request = Passage(f"Write the whole {what} with that fix, in one block of code.", whole=True)
    passages = (*question.passages, Passage(cause, "assistant"), request)
    form: ReplyForm = "python" if suspect.function else "text"
    prompt = replace(prompt, passages=passages, form=form, vary=False)
    reply = await models.ask(mind.model, prompt, f"draft code {sample}")
    return max((block.code for block in find_code_blocks(reply)), key=len, default="")


def _put_in_place(work: Work, tree: Tree, suspect: Suspect, code: str) -> bool:
    """Write the code into the copy, or return False if that makes no change that is new."""
    text = splice(suspect.file_text, code, suspect.function) if suspect.function else code
    if text.strip() in ("", suspect.file_text.strip()):
        return False
    file = tree.open(suspect.path)
    tree.write(suspect.path, file.rewrite(text))
    drafts = (rejection.content for rejection in work.context.brief.rejections)
    if sha256(tree.copy.diff()) in {patch.digest for each in drafts for patch in each.artifacts}:
        tree.write(suspect.path, file.rewrite(file.text))
        return False
    return True
