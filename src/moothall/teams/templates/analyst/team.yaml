# Figures and a chart, computed from your CSV or Excel files. It needs pandas and matplotlib.
#
#   moothall run team.yaml --sample --out analysis
#   moothall run team.yaml "How have sales changed by month?" --file sales.xlsx --out analysis
#
# The check runs the script again, and holds every figure and the chart to what comes out. It cannot
# tell whether the script computes the right thing. For that, add a `judge` with a strong model.
name: analyst
description: Analyses data in CSV or Excel files, computes figures from it and draws a chart
examples:
  - From these data files, how have sales changed by month, and can you chart it?
  - Plot the average price for each region in this spreadsheet
  - Is there a correlation between two columns of this table?
sample:
  goal: How has calorie intake changed over the years, and how does it relate to obesity?
  files: [invented_survey.csv]
agents:
  analyst:
    instructions: >-
      You are a data analyst. Write a short pandas script. It must print() the numbers that answer
      the question, and then save one labelled chart as chart.png. Afterwards answer in a few plain
      sentences, with the numbers that the script printed and no others.
    tools:
      - python: {needs: [pandas, matplotlib], saves: analysis.py}
checks:
  - rerun: {script: analysis.py, chart: true}
budget: {seconds: 1800}
