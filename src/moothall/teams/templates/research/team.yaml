# An answer with citations, from your documents or from Wikipedia.
#
#   moothall run team.yaml --sample
#   moothall run team.yaml "How much notice must I give?" --file contracts/
#   moothall run team.yaml "Who designed the Forth Bridge?"
#
# Wikipedia is used only if you give no files. Files are indexed for each run. For a large or
# lasting collection, write `knowledge: FOLDER` below, and it is indexed once.
name: research
description: Researches a question in given documents or on Wikipedia, and cites its sources
examples:
  - According to these documents, what does the contract say about notice?
  - Look this up on Wikipedia, and give your sources
  - Find the answer in the attached documents, with citations
sample:
  goal: How many boats can moor in the harbour that the ferry Curlew sails from?
  files: [invented_ferries.md, invented_harbours.md]
agents:
  researcher:
    instructions: >-
      You are a researcher. Search for one fact at a time, until you have the answer. Answer briefly,
      using only what the passages say, and put the [name] of its passage after each claim.
    tools:
      - knowledge: {passages: 3}
      - wikipedia: {without_files: true}
checks: [grounded]
budget: {seconds: 1800}
