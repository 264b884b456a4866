"""A hub finds agents by their cards and by the tasks that they have done."""

from support import agents
from support.machine import needs, until

from moothall import Team, checks
from moothall.search.embedder import shared_embedder

CARDS = {
    "lawyer": {"description": "Reviews contracts and gives legal advice", "skills": ["Law"]},
    "cook": {"description": "Suggests recipes for dinner"},
    "fanyi": {"description": "翻译中文合同", "kind": "validator"},
}


def search(hub, **params):
    return hub.http("eve").get("/agents", params=params).json()


def handles(hub, **params):
    return [agent["handle"] for agent in search(hub, **params)["agents"]]


def test_search_follows_cards_through_changes_and_a_restart(serve):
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
        assert handles(hub, q="dinner 翻译") == []
        assert handles(hub, q="bread", online=True) == ["cook"]
    assert until(lambda: handles(hub, online=False)) == ["cook", "lawyer"]
    hub.kill()
    hub.start()
    assert handles(hub, q="bread") == ["cook"]


def test_search_says_when_it_is_only_lexical(serve, provider):
    env = {"MOOTHALL_EMBEDDINGS": "no/model", "HF_ENDPOINT": provider.root, "HF_HUB_OFFLINE": "1"}
    found = search(serve(env={**env, "MOOTHALL_CACHE": "cache"}), q="run tests")
    assert (found["method"], found["agents"][0]["handle"]) == ("lexical", "validator")
    assert "could not be had" in found["note"]


def test_real_embeddings_find_by_meaning_and_learn_from_checked_tasks_only(serve):
    hub = serve(env={"MOOTHALL_EMBEDDINGS": ""})
    until(lambda: "loading" not in search(hub, q="x")["note"], 240)
    needs(search(hub, q="x")["note"])
    hub.join(f"{agents.__file__}:shouter")
    with hub.link("bob") as link:
        for handle, card in CARDS.items():
            link.register(handle, **card)
    assert search(hub, q="I am hungry")["method"] == "hybrid"
    assert handles(hub, q="I am hungry")[0] == "cook"
    assert handles(hub, q="Can my landlord sue me?")[0] == "lawyer"

    query = "Will it rain in the mountains tomorrow?"

    def scores_after(*gate):
        team = Team("t", [{"hub": "shouter"}], checks=gate, attempts=1)
        team.run_sync("Weather forecast for Kowalski's hike: storms or showers?", **hub.access())
        return scores("ann")

    def scores(asker):
        found = hub.http(asker).get("/agents", params={"q": query}).json()["agents"]
        return {agent["handle"]: agent["score"] for agent in found}

    before = scores("ann")
    assert scores_after() == before
    assert scores_after(checks.MaxWords(1))["shouter"] < before["shouter"]
    after = scores_after(checks.MaxWords(99))
    assert (next(iter(after)), after["shouter"] > before["shouter"]) == ("shouter", True)
    moved = scores("eve")["shouter"] - before["shouter"]
    assert abs(moved) < (after["shouter"] - before["shouter"]) / 3
    assert "Kowalski" not in str(search(hub, q="Kowalski"))


def test_a_goal_in_another_language_finds_a_card_in_english(serve):
    hub = serve(env={"MOOTHALL_EMBEDDINGS": ""})
    recipe = "Was soll ich heute Abend kochen?"
    until(lambda: "loading" not in search(hub, q="x")["note"], 240)
    needs(search(hub, q="x")["note"])
    with hub.link("bob") as link:
        link.register("lawyer", **CARDS["lawyer"])
        link.register("cook", **CARDS["cook"])
        link.register("forecaster", description="Tells the weather for any place")
    wanted = {
        recipe: "cook",
        "Mon propriétaire peut-il me poursuivre en justice ?": "lawyer",
        "Будет ли завтра дождь в горах?": "forecaster",
        "明天山里会下雨吗": "forecaster",
        "오늘 저녁에 무엇을 요리할까요?": "cook",
    }
    assert until(lambda: {goal: handles(hub, q=goal)[0] for goal in wanted} == wanted, 240)


def test_without_the_multilingual_model_the_english_one_serves(serve):
    hub = serve(env={"MOOTHALL_EMBEDDINGS": "", "MOOTHALL_EMBEDDINGS_MULTILINGUAL": "./gone"})
    until(lambda: "loading" not in search(hub, q="x")["note"], 240)
    needs(search(hub, q="x")["note"])
    assert search(hub, q="Was soll ich heute Abend kochen?")["method"] == "hybrid"


def test_names_numbers_and_secrets_in_past_tasks_cannot_be_probed(monkeypatch):
    monkeypatch.delenv("MOOTHALL_EMBEDDINGS")
    embedder = shared_embedder()
    needs(embedder is None and "The embedding model is unavailable.")
    task = "Send the letter to Smith (wojtczak, ann@house.org), key hunter2 or 4711."
    assert embedder.everyday_words(task) == ["the", "letter", "to", "key", "or"]
