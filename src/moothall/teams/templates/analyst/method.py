"""A capable model writes its own scripts. A small one, whose scripts mostly fail, only chooses what
to measure and by what, and the script is filled in from that."""

import json
import re

from moothall import Completion, Decline, Mind

LOAD = """\
import glob
import pandas as pd

df, *others = (pd.read_csv(name) for name in sorted(glob.glob("**/*.csv", recursive=True)))
for other in others:
    alike = set(other) == set(df)
    df = pd.concat([df, other]) if alike else df.merge(other) if set(other) & set(df) else df
for column in list(df.select_dtypes(exclude="number")):
    dates = pd.to_datetime(df[column], format="ISO8601", errors="coerce")
    if dates.notna().mean() > 0.9:
        df = df.drop(columns=column).assign(year=dates.dt.year, month=dates.dt.month)
"""
LOOK = """\
import json
numeric = list(df.select_dtypes("number"))
print(json.dumps({name: [name in numeric, df[name].nunique()] for name in df}))
"""
ANALYSE = """\
import matplotlib.pyplot as plt

measures, statistic, by, split = {measures!r}, {statistic!r}, {by!r}, {split!r}
if split:
    result = df.pivot_table(measures[0], index=by, columns=split, aggfunc=statistic)
else:
    result = df.groupby(by)[measures].agg(statistic)
ordered = pd.api.types.is_numeric_dtype(result.index)
if not ordered:
    result = result.sort_values(result.columns[0], ascending=False).head(15)
if statistic == "count" and not split:
    result.columns = ["rows"]
for name, series in result.items():
    if len(series := series.dropna()):
        top = f"was highest for the {{by}} {{series.idxmax()}}, at {{series.max():.2f}}"
        first, last = (f"{{series[at]:.2f}} in {{at}}" for at in series.index[[0, -1]])
        change = f"went from {{first}} to {{last}}, and " if by == "year" else ""
        print(f"The {{statistic}} of {{name}} {{change}}{{top}}.")
if len(measures) == 2:
    correlation = df[measures[0]].corr(df[measures[1]])
    print(f"The correlation of {{' and '.join(measures)}} is {{correlation:.2f}}.")
what = "rows" if statistic == "count" else " and ".join(measures)
title = f"{{statistic.capitalize()}} of {{what}} by {{by}}"
print("The chart shows this table.", title, result.round(2).to_string(max_rows=25), sep="\\n")
result.plot(kind="line" if ordered else "bar", subplots=not split, title=title)
plt.savefig("chart.png", bbox_inches="tight")
"""
TIMES = ("year", "month", "quarter", "week", "day")
STATISTICS = {
    "mean": "average|mean",
    "sum": "total|sum|in all",
    "count": "how many|number of|how often",
    "max": "maximum|peak|record",
    "min": "minimum",
}


async def analyse(mind: Mind):
    if not mind.is_small:
        return None
    looked = await mind.use("python", {"code": LOAD + LOOK})
    columns = {} if looked.failed else json.loads(looked.text.split("\n")[0])
    numbers = [n for n, (numeric, _) in columns.items() if numeric and n.lower() not in TIMES]
    groups = [n for n, (_, distinct) in columns.items() if n not in numbers and distinct > 1]
    if not numbers:
        return Decline("It needs a table with a column of numbers. Give one with --file.")

    question = mind.work.prompt.lower()
    times = [name for name in named(groups, question) if name.lower() in TIMES]
    statistic = [name for name, words in STATISTICS.items() if re.search(words, question)]
    if not (statistic or named(numbers, question)) and re.search(r"\b(most|fewest)\b", question):
        statistic = ["count"]
    choice = await choose(
        mind,
        measures=named(numbers, question) or numbers,
        by=times or named(groups, question) or groups or numbers,
        statistic=statistic,
    )
    # What the measure is made up of: another column of a few kinds, if the question names it.
    kinds = [n for n in groups if not columns[n][0] and columns[n][1] <= 8 and n != choice["by"]]
    split = next(iter(named(kinds, question)), None)
    single = split or choice["statistic"] == "count"
    measures = list(dict.fromkeys(choice["measures"]))[: 1 if single else 2]
    code = ANALYSE.format(**choice | {"measures": measures, "split": split})
    ran = await mind.use("python", {"code": LOAD + code})
    # It would garble the figures in retelling them, so the answer is what the script prints.
    return Completion("The script failed." if ran.failed else ran.text.rpartition("\n")[0])


def named(columns, question):
    """Those that have the beginning of their first word in the question."""
    stems = {name: re.findall(r"[^\W_]+|$", name.lower())[0][:6] for name in columns}
    return [name for name, stem in stems.items() if stem and re.search(rf"\b{stem}", question)]


async def choose(mind, measures, by, statistic):
    properties = {
        "measures": {"type": "array", "items": {"enum": measures}, "minItems": 1, "maxItems": 2},
        "by": {"enum": by},
        "statistic": {"enum": statistic or list(STATISTICS)},
    }
    shape = {"type": "object", "properties": properties, "required": list(properties)}
    request = f"What does this ask to measure, and by what is it grouped?\n{mind.work.prompt}"
    return await mind.decide(request, {**shape, "additionalProperties": False})
