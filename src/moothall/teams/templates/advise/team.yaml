# Advice on a plan or a decision, from members who settle among themselves who does what.
#
#   moothall run team.yaml --sample
#   moothall run team.yaml "Should our club move its meetings online?"
#
# Only a judge checks the advice, so use a strong model.
name: advise
description: Gives advice on a plan or a decision, from more than one side
sample:
  goal: We run a small bookshop. How should we start selling online?
flow: autonomous
agents:
  chair: Divides the question, and puts the advice together
  planner:
    description: Proposes concrete steps
    instructions: You are a practical planner. Reply with at most five short steps.
  sceptic:
    description: Finds the risks and costs
    instructions: You are a sceptic. Reply with at most three risks, and a remedy for each.
checks:
  - judge: It gives steps that fit the request, and names their risks.
