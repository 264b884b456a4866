"""A small model is led through the analysis. Any other uses its tool as it sees fit."""

import re

from moothall import Completion, Mind

TRIES = 3
MOST_LINES = 25

EXAMPLE = """For "How do sales and costs differ by city?" and shops.csv, this was a good script:
```python
import pandas as pd
import matplotlib.pyplot as plt
df = pd.read_csv("shops.csv")
result = df.groupby("city")[["sales", "costs"]].mean().round(2)
print(result.to_string())
result.plot(kind="bar", subplots=True, title="Mean sales and costs by city")
plt.savefig("chart.png", bbox_inches="tight")
```"""


async def analyse(mind: Mind):
    if not mind.is_small:
        return None
    question, notes = mind.work.prompt, [EXAMPLE]
    for tried in range(TRIES):
        aim = f"It prints figures and plots a chart to answer: {question}"
        ran = await mind.use("python", await mind.arguments("python", aim, notes, vary=tried > 0))
        printed = re.sub(r"\nIt saved: .*$", "", ran.text).split("\n")
        if not (fault := fault_in(ran, printed)):
            break
        notes = [EXAMPLE, f"Avoid what went wrong with your last script: {fault}"]
    else:
        return Completion("No script worked.")
    # It would garble the figures in retelling them, so they follow its words as they were printed.
    figures = "\n".join(printed)
    request = f"The script printed:\n{figures}\n\nAnswer from that, in one sentence: {question}"
    return Completion(f"{await mind.think(request, brief=True)}\n\n{figures}")


def fault_in(ran, printed):
    if ran.failed:
        return "\n".join(printed[-4:])[-500:]
    if not any(name.endswith(".png") for name in ran.files):
        return "It drew no chart."
    if not re.search(r"\d", "".join(printed)):
        return "It printed no figures."
    return "It printed too many lines. Aggregate the rows." if len(printed) > MOST_LINES else None
