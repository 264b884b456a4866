"""The `compute` strategy: answer a numeric problem with the result of a script."""

from moothall.agents.llm.mind import Mind
from moothall.config.options import Options
from moothall.errors import ModelError
from moothall.protocol.work.content import Completion
from moothall.runtime.prompts.solve_by_script import solve_by_script


class Compute(Options):
    """Answer with a script and its result, afresh at each attempt. It needs the `python` tool."""

    async def __call__(self, mind: Mind) -> Completion | None:
        work = mind.work
        if work.kind != "task" or work.draft:
            return None

        async def run(script: str) -> str | None:
            outcome = await mind.use("python", {"code": script})
            return None if outcome.failed else outcome.raw_text

        solution = await solve_by_script(work, mind.model, work.prompt, run, vary=work.attempt > 1)
        if solution is None:
            raise ModelError("None of the model's scripts printed a number.")
        return Completion(
            f"```python\n{solution.script}\n```\n\nThe answer is {solution.result:f}."
        )
