"""The analyst's strategy: lead a small model through an analysis, and leave a capable one alone.

A capable model writes its own scripts. A small one, whose scripts mostly fail, only chooses what to
measure and what to group it by, and the script is filled in from that.
"""

import json
import re
from typing import NamedTuple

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


class Column(NamedTuple):
    """What the script LOOK says of a column."""

    is_numeric: bool
    distinct: int


async def analyse(mind: Mind):
    if not mind.is_small:
        return None
    columns = await read_columns(mind)
    numbers = [name for name, c in columns.items() if c.is_numeric and name.lower() not in TIMES]
    groups = [name for name, c in columns.items() if name not in numbers and c.distinct > 1]
    if not numbers:
        return Decline("It needs a table with a column of numbers. Give one with --file.")

    question = mind.work.prompt.lower()
    named_numbers = named_in(question, numbers)
    named_groups = named_in(question, groups)
    named_times = [name for name in named_groups if name.lower() in TIMES]
    statistics = [name for name, words in STATISTICS.items() if re.search(words, question)]
    if not (statistics or named_numbers) and re.search(r"\b(most|fewest)\b", question):
        statistics = ["count"]
    choice = await choose(
        mind,
        measures=named_numbers or numbers,
        by=named_times or named_groups or groups or numbers,
        statistics=statistics or list(STATISTICS),
    )

    # If the question also names a column of a few categories, the measure is split up by that.
    categories = [
        name
        for name in named_groups
        if not columns[name].is_numeric and columns[name].distinct <= 8 and name != choice["by"]
    ]
    split = categories[0] if categories else None
    measure_count = 1 if split or choice["statistic"] == "count" else 2
    measures = list(dict.fromkeys(choice["measures"]))[:measure_count]
    code = ANALYSE.format(**choice | {"measures": measures, "split": split})
    outcome = await mind.use("python", {"code": LOAD + code})
    if outcome.failed:
        return Completion("The script failed.")
    # The model would garble the figures in retelling them, so the answer is what the script prints.
    printed, _, _saved_files = outcome.text.rpartition("\n")
    return Completion(printed)


async def read_columns(mind):
    outcome = await mind.use("python", {"code": LOAD + LOOK})
    if outcome.failed:
        return {}
    first_line = outcome.text.partition("\n")[0]
    return {name: Column(*facts) for name, facts in json.loads(first_line).items()}


def named_in(question, columns):
    """Return the columns whose first word, or its first six letters, is in the question."""
    stems = {name: re.findall(r"[^\W_]+|$", name.lower())[0][:6] for name in columns}
    return [name for name, stem in stems.items() if stem and re.search(rf"\b{stem}", question)]


async def choose(mind, measures, by, statistics):
    """Have the model choose among these columns and statistics."""
    properties = {
        "measures": {"type": "array", "items": {"enum": measures}, "minItems": 1, "maxItems": 2},
        "by": {"enum": by},
        "statistic": {"enum": statistics},
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    request = f"What does this ask to measure, and by what is it grouped?\n{mind.work.prompt}"
    return await mind.decide(request, {**schema, "additionalProperties": False})
