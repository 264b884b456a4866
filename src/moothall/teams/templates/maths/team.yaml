# A word problem, worked out by a script, and again in words by checkers who must agree.
#
#   moothall run team.yaml --sample
#   moothall run team.yaml "Eggs cost 30 cents each. What do four dozen cost, in dollars?"
#
# The checkers never see the draft. Solutions by one model can still share a misreading, so give
# `agreement` another `model` if you have one.
name: maths
description: Solves a word problem with a script, and has it worked out again independently
sample:
  goal: A baker fills 14 trays with 24 rolls each, and sells all but 31. How many rolls does she sell?
agents:
  solver: {strategy: compute, tools: [python]}
checks: [agreement]
attempts: 3
