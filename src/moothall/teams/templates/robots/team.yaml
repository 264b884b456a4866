# Two arms sort cubes. Each sees and reaches only a part of the table, so they must talk, and hand
# cubes over. A simulator runs the plan and refuses one that is impossible.
#
#   moothall run team.yaml --sample
#
# The table is in scene.json. This needs a model that can plan; the local one cannot.
name: robots
description: Plans how robot arms sort cubes, and proves the plan in a simulator
goal: >-
  Agree on a plan that brings every cube to its target panel. First tell the others what you see and
  reach.
sample: {}
flow: round_robin
agents:
  left: {python: table.py:left}
  right: {python: table.py:right}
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
attempts: 6
