# An agent's profile, drafted from one line. The answer is JSON, and so is also YAML: paste it
# after a name under `agents`, or pass it on as Agent(name, **result.data).
#
#   moothall run team.yaml "A sceptical tax lawyer"
name: profile
description: Drafts the profile of an agent from one line
sample:
  goal: A sceptical tax lawyer
agents:
  drafter:
    instructions: >-
      You write the profile of the agent that the user describes. `description` is one sentence on
      what it does for others. `skills` are a few words each. `instructions` tell it how to work,
      in a few sentences that begin with "You are".
output:
  type: object
  properties:
    description: {type: string, minLength: 10, maxLength: 300}
    skills: {type: array, minItems: 1, maxItems: 5, items: {type: string, minLength: 2, maxLength: 60}}
    instructions: {type: string, minLength: 20, maxLength: 1500}
  required: [description, skills, instructions]
  additionalProperties: false
checks:
  - judge: The draft is the profile of an agent, and that agent is the one that the request describes.
