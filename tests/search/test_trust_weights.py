"""How an agent's record, and each asker's own tasks, change who is found."""

import numpy as np

from moothall.search.index import SearchIndex
from moothall.search.profile import Examples, SearchProfile


def test_a_weight_reorders_a_search_by_meaning_too():
    index = SearchIndex()
    vectors = np.eye(3, dtype=np.float32)
    for key, vector in zip("abc", ([1, 0, 0], [0.9, 0.1, 0], [0, 0, 1]), strict=True):
        index.put(key, "text", np.float32(vector).tobytes())
    query = vectors[0].tobytes()
    assert [key for key, _ in index.rank("q", query)] == ["a", "b", "c"]
    assert [key for key, _ in index.rank("q", query, None, {"a": 0.6})] == ["b", "a", "c"]


def test_one_askers_tasks_change_what_an_agent_is_found_for_in_that_askers_search_alone():
    law, cooking, sport = (row.tobytes() for row in np.eye(3, dtype=np.float32))
    nothing = Examples.from_text("", [])
    index = SearchIndex()
    flood = {"mal": Examples.from_text("soup " * 50, [cooking] * 50)}
    lawyer = SearchProfile(Examples.from_text("contracts", [law]), nothing, flood)
    index.put_entry("lawyer", lawyer.entry_for())
    index.put("clerk", "contracts", np.float32([0.9, 0.3, 0.3]).tobytes())
    index.put("coach", "running", sport)

    def best(query, vector, **own):
        return next(index.rank(query, vector, instead=own))[0]

    assert (best("contracts", law), best("soup", cooking)) == ("lawyer", "clerk")
    own = lawyer.entry_for("mal")
    assert (best("soup", cooking, lawyer=own), best("soup", None, lawyer=own)) == ("lawyer",) * 2
    assert index.relevance("lawyer", "soup", cooking) < 0.05
    assert index.relevance("lawyer", "soup", cooking, own) > 0.9

    from_many = flood | dict.fromkeys(map(str, range(20)), flood["mal"])
    lawyer = SearchProfile(lawyer.description, nothing, from_many)
    index.put_entry("lawyer", lawyer.entry_for())
    assert best("soup", cooking) == best("soup", None) == "lawyer"
