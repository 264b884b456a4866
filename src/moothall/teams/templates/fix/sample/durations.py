"""Read lengths of time, such as "1h 30m"."""

import re

SECONDS = {"h": 3600, "m": 60, "s": 1}


def parse_duration(text):
    """Return the total number of seconds."""
    total = 0
    for number, unit in re.findall(r"(\d+)([hms])", text):
        total = int(number) * SECONDS[unit]
    return total
