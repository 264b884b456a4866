"""Compute DeBERTa's relative positions: near distances are exact, and far ones share a bucket."""

import numpy as np
from numpy.typing import NDArray


def relative_positions(length: int, span: int, longest: int) -> dict[str, NDArray[np.int64]]:
    """Return the graph's inputs for a sequence of `length` tokens.

    `buckets` are the rows of the position table that occur, and `bucket_of_pair` gives each pair of
    tokens its place among them. The table has `span` rows for either direction.
    """
    places = np.arange(length)
    distance = places[:, None] - places[None, :]
    exact = span // 2
    growth = np.log(np.maximum(np.abs(distance), exact) / exact) / np.log((longest - 1) / exact)
    far = np.sign(distance) * (exact + np.ceil(growth * (exact - 1)))
    bucket = np.where(np.abs(distance) <= exact, distance, far)
    rows = np.clip(bucket + span, 0, 2 * span - 1).astype(np.int64)
    return {
        "buckets": np.arange(rows.min(), rows.max() + 1, dtype=np.int64),
        "bucket_of_pair": rows - rows.min(),
    }
