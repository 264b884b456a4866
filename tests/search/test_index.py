"""The index finds words in any script, and scales to many entries."""

import numpy as np
import pytest

from moothall.search.index import SearchIndex
from moothall.search.words import search_terms, stem_words

PASSAGES = {
    "ค่าเช่า": "ผู้เช่าต้องชำระค่าเช่าทุกเดือน",
    "สัตว์เลี้ยง": "ห้ามนำสัตว์เลี้ยงเข้ามาในอาคาร",
    "보증금": "임차인은 보증금을 계약일에 지급한다",
    "집": "집은 깨끗하게 사용해야 합니다",
    "京都": "会議は京都で開かれます",
    "東京": "本社は東京にあり、都心に近い",
    "データ": "ﾃﾞｰﾀを保存する",
    "押金": "退房时押金将全额退还",
    "ຄ່າເຊົ່າ": "ຜູ້ເຊົ່າຕ້ອງຈ່າຍຄ່າເຊົ່າທຸກເດືອນ",
    "ផ្ទះ": "ខ្ញុំចង់ជួលផ្ទះមួយ",
    "refund": "ขอRefundsได้",
}


@pytest.mark.parametrize("word", PASSAGES)
@pytest.mark.parametrize("has_vectors", [False, True])
def test_a_word_is_found_where_no_space_marks_it(word, has_vectors):
    """The vectors say nothing, as a model's do of a script that it cannot read."""
    index = SearchIndex()
    random = np.random.default_rng(0)
    for key, text in PASSAGES.items():
        index.put(key, text, random.random(8, np.float32).tobytes() if has_vectors else None)
    vector = random.random(8, np.float32).tobytes() if has_vectors and not word.isascii() else None
    assert next(index.rank(word, vector))[0] == word


def test_other_scripts_are_searched_by_whole_words():
    text = "The café’s getUserName returns 10² résumés, Привет"
    assert search_terms(text) == stem_words(text)


def test_among_many_entries_the_shortlist_finds_what_a_full_scan_does():
    index = SearchIndex()
    vectors = np.random.default_rng(0).normal(size=(21_000, 128)).astype("f")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for number, vector in enumerate(vectors):
        index.put(str(number), "", vector.tobytes())
    query = vectors[[5, 50, 20_500]].sum(axis=0).tobytes()
    quick, full = ([key for key, _ in index.rank("", query, most)][:3] for most in (50, None))
    assert quick == full
    assert set(quick) == {"5", "50", "20500"}
