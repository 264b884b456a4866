from support import agents
from support.machine import needs, until

from moothall import Team, checks

CARDS = {
    "lawyer": {"description": "Reviews contracts and gives legal advice", "skills": ["Law"]},
    "cook": {"description": "Suggests recipes for dinner"},
    "fanyi": {"description": "翻译中文合同", "kind": "validator"},
}


def search(hub, **params):
    return hub.http("eve").get("/agents", params=params).json()


def handles(hub, **params):
    return [agent["handle"] for agent in search(hub, **params)["agents"]]


def test_cards_are_registered_updated_filtered_and_kept_across_a_restart(serve):
    hub = serve()
    with hub.link("bob") as link:
        for handle, card in CARDS.items():
            link.register(handle, **card)
        assert handles(hub, q="reviewing a contract") == ["lawyer"]
        assert handles(hub, q="翻译") == ["fanyi"]
        assert handles(hub, skill="law") == ["lawyer"]
        assert handles(hub, kind="validator", limit=1, offset=1) == ["validator"]
        link.register("cook", description="Bakes bread")
        link.ask("leave", handle="fanyi")
        assert (handles(hub, q="dinner 翻译"), handles(hub, q="bread", online=True)) == (
            [],
            ["cook"],
        )
    assert until(lambda: handles(hub, online=False)) == ["cook", "lawyer"]
    hub.kill()
    hub.start()
    assert handles(hub, q="bread") == ["cook"]


def test_search_says_when_it_is_only_lexical(serve, provider):
    env = {"MOOTHALL_EMBEDDINGS": "no/model", "HF_ENDPOINT": provider.root, "HF_HUB_OFFLINE": "1"}
    found = search(serve(env={**env, "MOOTHALL_CACHE": "cache"}), q="run tests")
    assert (found["method"], found["agents"][0]["handle"]) == ("lexical", "validator")
    assert "could not be had" in found["note"]


def test_only_checked_tasks_teach_and_one_tasks_words_stay_private(serve):
    hub = serve()
    hub.join(f"{agents.__file__}:shouter")

    def run(goal, *gate):
        Team("t", [{"hub": "shouter"}], checks=gate, attempts=1).run_sync(goal, **hub.access())

    for name in ("Zanzibar", "Quimby"):
        run(f"A headline about {name}", checks.MaxWords(9))
        run(f"A poem about {name}")
        run(f"A sermon about {name}", checks.MaxWords(1))
    assert handles(hub, q="headlines") == ["shouter"]
    assert handles(hub, q="poem sermon Zanzibar") == []
    assert "eadline" not in str(search(hub, q="headlines"))


def test_real_embeddings_find_by_meaning_and_learn_from_one_task(serve):
    hub = serve(env={"MOOTHALL_EMBEDDINGS": ""})
    found = until(lambda: "loading" not in (found := search(hub, q="x"))["note"] and found, 240)
    needs(found["note"])
    hub.join(f"{agents.__file__}:shouter")
    with hub.link("bob") as link:
        for handle, card in CARDS.items():
            link.register(handle, **card)
    assert search(hub, q="I am hungry")["method"] == "hybrid"
    assert handles(hub, q="I am hungry")[0] == "cook"
    assert handles(hub, q="Can my landlord sue me?")[0] == "lawyer"

    query = "Will it rain in the mountains tomorrow?"
    before = {agent["handle"]: agent["score"] for agent in search(hub, q=query)["agents"]}
    team = Team("t", [{"hub": "shouter"}], checks=[checks.MaxWords(99)])
    team.run_sync("Weather forecast for a hike: storms or showers?", **hub.access())
    [best, *_] = search(hub, q=query)["agents"]
    assert (best["handle"], best["score"] > before["shouter"]) == ("shouter", True)
