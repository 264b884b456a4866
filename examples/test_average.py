from solution import average


def test_several_numbers():
    assert average([1, 2, 6]) == 3


def test_empty_list_gives_zero():
    assert average([]) == 0
