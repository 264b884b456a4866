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
stall: 10  # at least the number of members, since many will only pass a question on
agents:
  fleet:
    description: Has the documents on ships
    instructions: &instructions >-
      Each member holds different documents. Search yours, and ask the others for what is missing.
      State only what passages say. The answer is a few words, and the [name] of its passage.
    tools: [knowledge: {folders: invented_ships.md, passages: 3}]
  coast:
    description: Has the documents on lighthouses
    instructions: *instructions
    tools: [knowledge: {folders: invented_lighthouses.md, passages: 3}]
checks: [grounded]
