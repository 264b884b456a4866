from solution import is_palindrome


def test_plain_words():
    assert is_palindrome("level")
    assert not is_palindrome("hall")


def test_ignores_case_and_punctuation():
    assert is_palindrome("Never odd, or even!")
