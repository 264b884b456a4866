"""Write docs/reference. `make references` runs this, and a test fails when the result is stale."""

from pathlib import Path

from references import files

for name, text in files().items():
    (Path(__file__).parents[2] / "docs" / "reference" / name).write_text(text, "utf-8")
