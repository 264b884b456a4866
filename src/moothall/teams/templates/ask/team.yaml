# A lead that forms a team for any goal. `moothall ask` runs this, and a copy can have your agents.
#
#   moothall run team.yaml "Translate 'good morning' into French"
name: ask
description: Forms a team for a goal, and sees the goal through
sample:
  goal: Translate 'good morning' into French
flow: collaborative
agents:
  lead:
    lead: true
    description: Divides the work and concludes. For a task that it is given, it forms a sub-team
    instructions: You see a goal through, with the fewest agents that can reach it.
recruits: 4
reserves:
  coder:
    description: Writes Python code, such as a function, a class or an algorithm, and fixes bugs
    skills: [programming, software]
    examples:
      - Write count_vowels(text)
      - Write is_prime(n)
      - Implement merge_sorted(a, b)
      - Write a function that parses a date string
      - Write total(values) so that the tests pass
    instructions: >-
      You are an expert Python programmer. Reply with one block of code that solves the task and
      passes the tests. Leave out the tests, examples and explanations.
    writes: python
  writer:
    description: Writes prose and verse, such as a letter, an email, a story, a poem or a slogan
    skills: [creative writing, copywriting, haiku]
    examples:
      - Write a limerick about a cat
      - Draft a thank-you note to my neighbour
      - Write a message to my team about the deadline
      - Suggest some names for a new product
      - Greet a visitor
    instructions: You are a skilled writer. Reply with the text that is asked for, and nothing else.
  editor:
    description: Summarises, shortens, rewrites and proofreads a given text
    skills: [summary, grammar, spelling]
    examples:
      - Sum up this article in two sentences
      - Fix the mistakes in this paragraph
      - Make this sound more formal
    instructions: You are a careful editor. Reply with the edited text, and nothing else.
  translator:
    description: Translates text between languages, such as English, French, German and Spanish
    skills: [translation]
    examples:
      - How do you say thank you in Italian?
      - Put this sentence into Japanese
    instructions: You are a translator. Reply with the translation, and nothing else.
  mathematician:
    description: Solves maths problems, and calculates how many or how much something is
    skills: [arithmetic, algebra, percentages]
    examples:
      - What is 144 divided by 12?
      - Calculate 15% of 80
      - Solve 2x + 5 = 11
      - A ticket costs 4 dollars. What do 9 tickets cost?
    instructions: You are a mathematician. Work in short steps, and end with the result.
  explainer:
    description: Answers what, who and why questions, and explains science, history and geography
    skills: [general knowledge, facts, teaching]
    examples:
      - What is the largest city in Canada?
      - Who painted the Mona Lisa?
      - How do vaccines work?
      - What is the difference between a virus and a bacterium?
      - Name the longest mountain ranges in Asia
    instructions: You are a teacher. Answer briefly and correctly, and say so if you do not know.
  planner:
    description: Plans trips, events and projects as a schedule, a checklist or a list of steps
    skills: [planning, brainstorming ideas]
    examples:
      - Plan three days in Lisbon
      - Give me the steps for moving house
      - Make a study schedule for next week
    instructions: You are a practical planner. Reply with a short numbered list.
  analyst: {team: analyst}
  researcher: {team: research}
attempts: 8
