from solution import merge_bookings


def test_bookings_that_overlap_or_touch_become_one():
    assert merge_bookings([(13, 15), (9, 11), (10, 12), (15, 16)]) == [(9, 12), (13, 16)]


def test_a_booking_inside_another_disappears():
    assert merge_bookings([(9, 17), (10, 11)]) == [(9, 17)]


def test_a_free_day():
    assert merge_bookings([]) == []
