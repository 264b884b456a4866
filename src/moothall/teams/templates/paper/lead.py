"""The paper's lead. Its plan never changes, so it is a function and needs no model."""

from moothall import Artifact, Assign, Conclude, Decline, Invite, Task, Work

RESEARCH = "research sources and gather evidence"
SECTIONS = {
    "Introduction": ("write an introduction", "Introduce the question, and say why it matters."),
    "Findings": ("report findings and results", "Report what the notes show, with their figures."),
    "Discussion": ("discuss implications", "Weigh the caveats, and answer the question."),
}


def lead(work: Work) -> Invite | Assign | Conclude | Decline:
    """Form the team, then assign the research and the sections, and then merge the sections."""
    team = work.state.get("team")
    if team is None:
        return _form_team(work)
    if not work.tasks:
        tasks = {team[RESEARCH]: [Task(work.goal, name="notes")]}
        for title, (skill, brief) in SECTIONS.items():
            text = f"Write the {title.lower()} in about 80 words. {brief}"
            task = Task(text, name=title, after="notes", checks=["figures", "length", "faithful"])
            tasks.setdefault(team[skill], []).append(task)
        return Assign(tasks)
    if work.feedback:  # a task failed, or the paper was rejected
        return Decline(work.feedback)
    sections = (f"## {title}\n\n{work.tasks[title].answer}" for title in SECTIONS)
    paper = "\n\n".join([f"# {work.goal}", *sections])
    return Conclude(paper, artifacts=(Artifact.of("paper.md", f"{paper}\n"),))


def _form_team(work: Work) -> Invite | Decline:
    team = {}
    for skill in (RESEARCH, *(skill for skill, _ in SECTIONS.values())):
        found = work.search(skill)
        if not found:
            return Decline(f"No agent has the skill '{skill}'. Add one to the reserves.")
        team[skill] = found[0].handle
    work.state.set("team", team)
    return Invite(sorted(set(team.values())), f"A paper: {work.goal}")


def collate(work: Work) -> str:
    """Join the researchers' notes under their names."""
    return "\n\n".join(f"{name.capitalize()}:\n{notes}" for name, notes in work.data.items())
