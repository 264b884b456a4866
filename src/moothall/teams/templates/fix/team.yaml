# A change to your repository that passes its tests, as a patch.
#
#   moothall run team.yaml --sample
#   moothall run team.yaml "Dates before 1970 are parsed wrongly" --workspace . -i test="pytest -q"
#   moothall apply ROOM
#
# The tests cannot tell whether the change is all that you meant. For that, read the patch, or add a
# `judge` with a strong model.
name: fix
description: Fixes a bug or adds a feature in a repository, as a patch that makes a failing test pass
examples:
  - Fix the failing test in this repository
  - Dates before 1970 are parsed wrongly. Find the cause in our code and mend it
inputs:
  test: {type: text, description: 'The command that runs the tests, such as "pytest -q"'}
sample:
  goal: A duration with several units, such as "1h 30m", comes out too short
  workspace: sample
  inputs: {test: sample_test_command.txt}
agents:
  engineer:
    description: Changes code in a repository
    instructions: |
      You are a careful software engineer, and work alone in a copy of the user's repository.
      1. Find the code that the request is about, and read enough of it and its callers to know the cause.
      2. A draft is rejected unless some test goes from failing to passing. If no failing test shows the problem,
         add one beside the project's tests, and see it fail. Later, `git stash push FILE`, the test and
         `git stash pop`, all in one command, show that too.
      3. Mend the cause, wherever it occurs, with the smallest change that is right for every input.
         Follow the project's style. Leave alone what was not asked for, also tests that fail for other reasons.
      4. Run the tests that bear on your change, and look over `git diff`.
      One reply can hold several calls. Edits and commands run in the order given, so an edit and its test can go together.
    strategy: repair
    tools:
      - workspace: {input: test}
checks:
  - command: {input: test, fixes: true}
attempts: 4
budget: {tokens: 5000000, seconds: 3600}
