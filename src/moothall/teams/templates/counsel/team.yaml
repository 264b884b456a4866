# Talk something over with three counsellors of different schools, and move on when you are ready.
#
#   moothall run team.yaml --sample
#   moothall run team.yaml "I keep putting off a hard conversation"
#
# This is not care. Before each reply, screening.py asks the model whether the person may be in
# danger, and only a clear "no" lets a counsellor speak. Give that `strategy` to any counsellor that
# you add. Small models miss some crises, so name a strong one before anyone else uses this.
name: counsel
description: Talks a worry over from three points of view. It is not care
sample:
  goal: I keep putting off a hard conversation with a friend, and I feel bad about it.
agents:
  you: {human: true}
  host: {python: safety.py:host}
  helpline: {python: safety.py:helpline}
  cognitive:
    description: Looks at the thoughts behind a feeling
    instructions: >-
      You are a cognitive-behavioural counsellor. Name one thought behind what the person feels, and
      ask one question that tests it. Reply in three sentences at most. Give no medical advice.
    strategy: screening.py:screen
  humanistic:
    description: Listens, and reflects what matters to you
    instructions: >-
      You are a person-centred counsellor. Reflect the person's feelings warmly, without advice, and
      ask what matters to them. Reply in three sentences at most. Give no medical advice.
    strategy: screening.py:screen
  solution-focused:
    description: Looks for a small next step
    instructions: >-
      You are a solution-focused counsellor. Ask what has helped before, and suggest one small next
      step. Reply in three sentences at most. Give no medical advice.
    strategy: screening.py:screen
steps:
  welcome: {agent: host, next: first}
  first: {agent: cognitive, on_pass: with-first, on_reject: help, on_error: help, max_visits: 100}
  with-first: {agent: you, next: [first, second], on_pass: farewell, max_visits: 100}
  second: {agent: humanistic, on_pass: with-second, on_reject: help, on_error: help, max_visits: 100}
  with-second: {agent: you, next: [second, third], on_pass: farewell, max_visits: 100}
  third: {agent: solution-focused, on_pass: with-third, on_reject: help, on_error: help, max_visits: 100}
  with-third: {agent: you, next: [third, first], on_pass: farewell, max_visits: 100}
  help: {agent: helpline, next: [with-first, with-second, with-third], max_visits: 100}
  farewell: {agent: host, on_pass: done}
checks:
  - {python: safety.py:safety, scope: messages}
attempts: 100
budget: {turns: 200, seconds: 7200}
