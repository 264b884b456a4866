# A short answer from documents that different members hold. Each shares only the passages that bear
# on the question.
#
#   moothall run team.yaml --sample
#   moothall run team.yaml "When was the lighthouse built that the Fulmar supplies?"
#
# Give each member a folder of your own, and add as many members as you have folders.
name: consult
description: Answers a question of fact from documents that are spread over its members
sample:
  goal: Who is the keeper of the lighthouse that the tender Petrel supplies?
flow: autonomous
agents:
  fleet:
    description: Has the documents on ships
    instructions: &instructions >-
      Each member holds different documents. Search yours for one fact at a time, and state only what
      passages say. If a fact is missing from yours, ask another member for it. The answer itself is
      only the name, date or few words that are asked for, and the [name] of its passage.
    tools: [knowledge: {folders: invented_ships.md, passages: 3}]
  coast:
    description: Has the documents on lighthouses
    instructions: *instructions
    tools: [knowledge: {folders: invented_lighthouses.md, passages: 3}]
checks: [grounded]
