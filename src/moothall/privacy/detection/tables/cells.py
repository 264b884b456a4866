"""The types for a table that was found in a text: columns of cells, each with its offset."""

from array import array

Cell = tuple[int, str]
"""A cell's offset in the text, and its value without quotes."""


class Column:
    """A heading, and the values under it with their offsets."""

    def __init__(self, heading: str = "", *, is_key: bool = False) -> None:
        self.heading = heading
        self.is_key = is_key
        """Whether the heading is a key in data, where a name is often that of a tool or a file."""
        self.starts = array("q")
        self.values: list[str] = []

    def add(self, start: int, value: str) -> None:
        if value:
            self.starts.append(start)
            self.values.append(value)


Table = list[Column]
