# A lead that forms a team for any goal. `moothall ask` runs this, and a copy can have your agents.
#
#   moothall run team.yaml "Translate 'good morning' into French"
name: ask
description: Forms a team for a goal, and sees the goal through
sample:
  goal: Translate 'good morning' into French
flow: centralized
agents:
  lead: {lead: true, description: "Finds the right agents, divides the work and concludes"}
recruits: 4
reserves:
  coder:
    description: Writes Python code, such as a function, a class or an algorithm, and fixes bugs
    skills: [programming, software]
    instructions: >-
      You are an expert Python programmer. Reply with one block of code that solves the task and
      passes the tests. Leave out the tests, examples and explanations.
    writes: python
  writer:
    description: Writes prose and verse, such as a letter, an email, a story, a poem or a slogan
    skills: [creative writing, copywriting, haiku]
    instructions: You are a skilled writer. Reply with the text that is asked for, and nothing else.
  editor:
    description: Summarises, shortens, rewrites and proofreads a given text
    skills: [summary, grammar, spelling]
    instructions: You are a careful editor. Reply with the edited text, and nothing else.
  translator:
    description: Translates text between languages, such as English, French, German and Spanish
    skills: [translation]
    instructions: You are a translator. Reply with the translation, and nothing else.
  mathematician:
    description: Solves maths problems, and calculates how many or how much something is
    skills: [arithmetic, algebra, percentages]
    instructions: You are a mathematician. Work in short steps, and end with the result.
  explainer:
    description: Answers what, who and why questions, and explains science, history and geography
    skills: [general knowledge, facts, teaching]
    instructions: You are a teacher. Answer briefly and correctly, and say so if you do not know.
  planner:
    description: Plans trips, events and projects as a schedule, a checklist or a list of steps
    skills: [planning, brainstorming ideas]
    instructions: You are a practical planner. Reply with a short numbered list.
attempts: 8
