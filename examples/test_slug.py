from solution import slugify


def test_joins_words_with_hyphens():
    assert slugify("Hello World") == "hello-world"


def test_drops_punctuation():
    assert slugify("Ready, set, go!") == "ready-set-go"


def test_ignores_extra_spaces():
    assert slugify("  two   words ") == "two-words"
