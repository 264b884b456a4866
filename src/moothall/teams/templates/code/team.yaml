# Python code that passes your tests. With few or none, it must behave as other solutions do.
#
#   moothall run team.yaml --sample
#   moothall run team.yaml "Write is_leap(year), true for leap years" -i tests=@test_leap.py
#   moothall run team.yaml "Write is_leap(year), true for leap years"
name: code
description: Writes Python code that passes your tests, or agrees with independent solutions
inputs:
  tests:
    description: A pytest file or plain asserts, in which the code is the module `solution`
    required: false
  hidden_tests:
    description: More tests, which the model never sees
    required: false
    hidden: true
  all_tests:
    description: Filled in from `tests`, a third of whose cases the model then never sees
    holds_back: tests
    required: false
    hidden: true
sample:
  goal: Write is_leap(year), true for leap years
  inputs: {tests: test_leap.py}
agents:
  coder:
    description: Writes Python
    instructions: >-
      You are an expert Python programmer. Reply with one block of code that solves the task and
      passes any tests. Leave out the tests, examples and explanations.
    writes: python
checks:
  - python_tests: {input: tests}
  - python_tests: {input: all_tests, hidden: true, name: held_back_tests}
  - python_tests: {input: hidden_tests, hidden: true, name: hidden_tests}
  - agreement: {compare: code, tests: tests}
attempts: 8
