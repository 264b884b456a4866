# A short paper from your sources. The lead forms a team, a sub-team researches in a child room,
# and the sections are written at once and merged.
#
#   moothall run team.yaml --sample --out paper
#   moothall run team.yaml "What limits tidal power?" -i sources=@notes.pdf --out paper
#
# A rule holds every figure to the sources, and a judge each section's prose. The outline is in
# lead.py.
name: paper
description: Writes a short paper from given sources
inputs:
  sources: What the paper is to rest on
sample:
  goal: What limits tidal power?
  inputs: {sources: sources.txt}
flow: hierarchical
agents:
  lead: {python: lead.py:lead}
reserves:
  research:
    description: Researches sources, and gathers evidence and caveats as notes
    agents:
      finder: {instructions: You take research notes. Use only the sources.}
      sceptic: {instructions: You take research notes. Use only the sources.}
      clerk: {python: lead.py:collate}
    steps:
      read: {parallel: [evidence, caveats], on_pass: collate}
      evidence:
        agent: finder
        instruction: List the three facts in the sources that matter most here, a line each.
        checks: [python: rules.py:figures]
      caveats:
        agent: sceptic
        instruction: List two limits or drawbacks that the sources name, a line each.
        checks: [python: rules.py:figures]
      collate: {agent: clerk, on_pass: done}
    checks:
      - python: rules.py:figures
  author:
    description: Writes clear academic prose, such as an introduction
    instructions: You write one paragraph of a paper, with no heading. Use only the sources.
  analyst:
    description: Reports findings and results, with their figures
    instructions: You write one paragraph of a paper, with no heading. Use only the sources.
  discussant:
    description: Discusses implications, and draws a conclusion
    instructions: You write one paragraph of a paper, with no heading. Use only the sources.
checks:
  - python: rules.py:figures
  - python: rules.py:sections
  - {python: rules.py:length, scope: tasks}
  - {judge: It states no fact that the sources do not bear out., name: faithful, scope: tasks}
budget: {seconds: 1800}
