# A short answer from documents that different members hold. Each shares only the passages that bear
# on the question.
#
#   moothall run team.yaml --sample
#   moothall run team.yaml "When was the lighthouse built that the Fulmar supplies?"
#
# Give each member a folder of your own, and add as many members as you have folders. A small
# model reads only the first passage under a heading that is a name, so it suits documents that have
# a short section for each thing, as these do. It sees no earlier question, so each
# must stand alone.
name: consult
description: Answers a question of fact from documents that are spread over its members
sample:
  goal: Who is the keeper of the lighthouse that the tender Petrel supplies?
flow: autonomous
stall: 10  # at least twice the members, since most will say that they have nothing to add
agents:
  fleet:
    description: Has the documents on ships
    strategy: method.py:consult
    tools: [knowledge: invented_ships.md]
  coast:
    description: Has the documents on lighthouses
    strategy: method.py:consult
    tools: [knowledge: invented_lighthouses.md]
checks: [grounded]
