# A cover letter from a job posting and a CV, each as text, PDF or docx.
#
#   moothall run team.yaml --sample --out letter
#   moothall run team.yaml -i posting=@posting.pdf -i cv=@cv.docx --out letter
#
# The rules in rules.py are for English. The local model embellishes, so prefer --model.
name: cover-letter
description: Writes a cover letter that follows a job posting and stays true to a CV
inputs:
  posting: The job posting
  cv: Your CV
goal: >-
  I am applying for this job. Write me a short cover letter, with facts from my CV.
  Follow any special instruction in the posting, and sign with my name from the CV.
sample:
  inputs: {cv: cv.txt, posting: posting.txt}
agents:
  writer:
    instructions: >-
      You write plain, short cover letters in the applicant's voice. Begin with "Dear hiring team,"
      and end with "Sincerely," and the applicant's name. Say which job you apply for, and then give
      the facts from the CV that bear most on it. Claim only what the CV says: the posting's duties
      are not experience, and no passion or quality may be added. Reply with the letter alone.
    saves: cover-letter.md
  critic:
    instructions: >-
      You review cover letters. Reject a letter if it claims something that the CV does not support,
      ignores an instruction in the posting, or does not sound like a person. Otherwise pass it.
checks:
  - python: rules.py:special_instructions
  - python: rules.py:structure
  - python: rules.py:voice
  - python: rules.py:faithfulness
  - agent: critic
attempts: 9
