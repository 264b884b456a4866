# Two arms sort cubes. Each sees and reaches only a part of the table, and tells a planner about it.
# The planner searches for moves with a tool, which knows only what it is given. A simulator runs
# the plan on the real table, and refuses one that is impossible.
#
#   moothall run team.yaml --sample
#
# The table is in scene.json.
name: robots
description: Plans how robot arms sort cubes, and proves the plan in a simulator
goal: The cubes are to be sorted. First, what does each arm reach and see?
sample: {}
agents:
  left: {python: table.py:left}
  right: {python: table.py:right}
  planner:
    description: Turns what the arms see into a plan
    instructions: You plan for two robot arms.
    strategy: search.py:plan
    tools: [search.py:find_moves]
steps:
  look: {parallel: [left-looks, right-looks], on_pass: plan}
  left-looks:
    agent: left
    instruction: &look Look, and say exactly what you saw, with nothing added.
  right-looks: {agent: right, instruction: *look}
  plan:
    agent: planner
    instruction: Give the moves that bring every cube to its target panel.
    on_pass: done
    on_reject: look
output:
  type: object
  properties:
    moves:
      type: array
      maxItems: 20
      items:
        type: object
        properties:
          arm: {enum: [left, right]}
          cube: {type: string}
          to: {type: integer}
        required: [arm, cube, to]
        additionalProperties: false
  required: [moves]
  additionalProperties: false
checks:
  - python: table.py:simulator
