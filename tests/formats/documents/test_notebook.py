"""A notebook gives its code and its outputs."""

import json

from moothall.formats.documents.extract import file_text
from moothall.formats.markdown import PICTURES_LEFT_OUT


def test_a_notebook_gives_its_outputs_and_not_its_pictures_bytes():
    outputs = [{"text": ["42\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    cells = [{"cell_type": "code", "source": ["print(42)"], "outputs": outputs}]
    text = file_text("a.ipynb", json.dumps({"cells": cells}).encode())
    assert text == f"```\nprint(42)\n```\n\nOutput:\n```\n42\n```\n\n{PICTURES_LEFT_OUT}"
