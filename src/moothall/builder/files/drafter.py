"""The team that turns a sentence into a first team file. Its check is the builder's own."""

from collections.abc import Mapping

from moothall.agents.model_agent import Agent
from moothall.builder.files.forms import build_forms
from moothall.builder.files.reading import MistakenTeam, read_team
from moothall.builder.offer import BuilderOffer
from moothall.builder.views import Form
from moothall.checks import Python
from moothall.protocol.work.verdicts import Verdict
from moothall.runtime.work import Draft
from moothall.teams.spec.loaded import LoadedTeam
from moothall.teams.team import Team

_INSTRUCTIONS = """\
You design teams of AI agents. You are told what a team is to do. Do not do that yourself: reply
with the team's file, as one block of YAML and nothing else. The team will be given one goal at a
time, and its answer is delivered only if it passes the team's `checks`.

Use the fewest agents that can do the work. Give each clear instructions. Choose checks that would
catch a wrong answer, and prefer a rule or a test to a judge. Here is a file for another task:

```yaml
name: recipes
description: Writes a recipe for a dish, and tidies it up
agents:
  cook:
    instructions: You are a cook. Reply with a recipe for the dish.
  editor:
    instructions: You are an editor. Reply with the recipe, made short and clear.
steps:
  write: {{agent: cook, on_pass: edit}}
  edit: {{agent: editor, on_pass: done}}
checks:
  - max_words: 200
  - judge
```

A team of one agent needs no `steps`. Each step gets the result of the one before it.

Write a check as `- KIND`, `- KIND: VALUE` or `- KIND: {{KEY: ...}}`. These are all the kinds:
{checks}

An agent may have `tools: [NAME, ...]`, out of these:
{tools}
"""
_KEYS_LEFT_TO_PEOPLE = ("name", "hidden", "scope", "by", "model", "approval")


def build_drafter(offer: BuilderOffer) -> LoadedTeam:
    def is_a_team(draft: Draft) -> Verdict:
        try:
            read_team(draft.text, offer, {})
        except MistakenTeam as error:
            return Verdict("reject", f"{error}\nReply with the whole file, and nothing else.")
        return Verdict("pass", "It is a team that this hub can run.")

    forms = build_forms(offer)
    instructions = _INSTRUCTIONS.format(checks=_listed(forms.checks), tools=_listed(forms.tools))
    designer = Agent("designer", instructions=instructions)
    check = Python(function=is_a_team, name="team file")
    budget = offer.budget.model_dump(exclude_unset=True)
    team = Team("team drafter", [designer], model=offer.models[0], checks=[check], budget=budget)
    return team.loaded


def _listed(forms: Mapping[str, Form]) -> str:
    lines = []
    for kind, form in forms.items():
        main = form.fields.get(form.main or "")
        value = f" VALUE ({form.main}): {main['description']}" if main else ""
        others = [key for key in form.fields if key not in (form.main, *_KEYS_LEFT_TO_PEOPLE)]
        keys = f" Keys: {', '.join(others)}." if others else ""
        lines.append(f"- {kind}: {form.description.splitlines()[0]}{value}{keys}")
    return "\n".join(lines) or "(none)"
