"""Pages and tables in Markdown."""

NOTE = "<!-- Made from the code by `make references`. -->"


def page(title, blocks):
    return "\n\n".join([f"# {title}", NOTE, *filter(None, blocks)]) + "\n"


def table(header, rows):
    """Return a table, or nothing if it has no rows."""
    if not rows:
        return ""
    return "\n".join(_row(cells) for cells in [header, ["---"] * len(header), *rows])


def _row(cells):
    on_one_line = (" ".join(cell.split()).replace("|", r"\|") for cell in cells)
    return f"| {' | '.join(on_one_line)} |"
