"""Bytes become the text that was saved."""

import pytest

from moothall.formats.decoding import decode


@pytest.mark.parametrize(
    "text", ["a", "ab", "é", "naïve café €5\n", "名前: 値\n", "Привет, мир", "😀"]
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_comes_back_as_it_was_written(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("text", ["café", "name: Größe – “x”\n"])
def test_windows_text_is_read(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("品名,数量,産地\n林檎,30,青森\n蜜柑,25,愛媛\n", "cp932"),
        ("姓名,城市\n张伟,北京\n王芳,上海\n", "gbk"),
        ("이름,도시\n김민수,서울\n이영희,부산\n", "cp949"),
        ("Товар;Цена\nМолоко;80\n", "cp1251"),
        ("Item,Price\nTea,3.50 €\nMilk,1.20 €\n", "cp1252"),
        ("Imię;Miasto\nŁukasz;Łódź\nMałgorzata;Kraków\n", "cp1250"),
        ("Adı;Şehir\nAyşe;İstanbul\nÇağrı;Muğla\n", "cp1254"),
        ("Vardas;Miestas\nŽydrūnas;Šiauliai\nEglė;Panevėžys\n", "cp1257"),
        ("Name,Age\nMaría Peña,31\nHélène Blanc,40\nSøren Berg,28\n", "cp1252"),
        ("品名,番号\n高橋の林檎,①\n蜜柑,②\n", "cp932"),
        ("\x1b[31mfailed\x1b[0m\n", "ascii"),
        ("\x1b[31m✗ failed\x1b[0m\n", "utf-8"),
        ('<meta charset="windows-1251">Возврат', "utf-8"),
    ],
)
def test_a_short_file_is_read_in_its_own_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.xfail(strict=True, reason="a lone sign fits several code pages, as docs/files.md says")
@pytest.mark.parametrize("text", ["Item,Price\nTea,£3.50\nMilk,£1.20\n", "id;°C\n" + "1;2\n" * 40])
def test_a_western_table_with_one_sign_among_its_figures_is_read(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Возврат", "windows-1251"), ("Zażółć gęślą", "iso-8859-2"), ("Dvořák", "windows-1250")],
)
def test_a_page_is_read_as_it_declares(text, encoding):
    page = f'<meta charset="{encoding}"><p>{text}'
    assert decode(page.encode(encoding), is_page=True) == page


def test_utf_16_without_a_mark_is_read():
    assert decode("name: team\nflow: qav\n".encode("utf-16-le")) == "name: team\nflow: qav\n"


def test_binary_is_not_text():
    assert decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0") is None


def test_an_empty_file_is_empty_text():
    assert decode(b"") == ""
