"""Web pages and EPUB books give their content."""

import pytest
from support.documents import zipped

from moothall.formats.documents.extract import file_text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<nav>Home</nav><header>Shop</header><main><p>Fee <b>4</b>7</main>", "Fee 47"),
        ("<p hidden>9</p><p style='display: none'>8</p><script>7</script>4", "4"),
        ("10<sup>6</sup> <del>90</del>40<sup><a href='#n'>[1]</a></sup>", "10⁶ ~~90~~40[1]"),
        ("<p hidden=hidden>9</p><b style='visibility:hidden'>8</b>4", "4"),
        ("<style>.s{text-decoration:line-through}</style><b class=s>90</b>75", "~~90~~75"),
        ("<ul style='text-decoration-line:line-through'><li>90</ul>", "- ~~90~~"),
        ("<style>p>i{vertical-align:super}</style><p>10<i>6</i></p><i>7</i>", "10⁶\n\n7"),
        ("<b style='display:block'>12</b><b style='display:block'>34</b>", "12\n\n34"),
        ("<p style='display:flex'><b>12</b><i hidden>x</i><b>34</b>", "12 34"),
        ("<style>#a{display:block}p{display:none}</style><p>9<p id=a>4", "4"),
        ("<style>p{display:none!important}</style><p style='display:block'>9</p>4", "4"),
        ("<style>@media print{p{display:none}}p::after,p:no{display:none}</style><p>4", "4"),
        ("<style>p{display:none}@media (min-width:9em){p{display:block}}</style><p>4", "4"),
        ("<style>i:not(.a, p, .b){display:none}</style><p>4<i>9</i>", "4"),
        ("<style media='(max-width:9em)'>p{display:none}</style><p>4", "4"),
        ("<table><tr><td>a<td>1<br>2<div>3</div>", "| a | 1; 2; 3 |\n| --- | --- |"),
        ("<link rel=stylesheet href=a.css>19<span class=cents>99</span>", "19 99"),
        ("<style>.c{color:red}</style><span class=c>20</span><span class=c>24</span>", "2024"),
        ("<ol type=a><li>A<li value=5>B<li type=I>C</ol>", "a. A\ne. B\nVI. C"),
        ("<ol reversed><li>A<ul><li>x</ul><li>B</ol>", "2. A\n   - x\n1. B"),
        ("<svg><text>42%</text><text>7</text></svg>Up", "[Picture: 42%; 7]Up"),
        ("<ruby>東京<rp>(</rp><rt>とうきょう</rt><rp>)</rp></ruby>", "東京(とうきょう)"),
        ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", "$(8)^(1/(3))$"),
        ("<math><mfenced><mn>1</mn><mn>2</mn></mfenced></math>", "$(1, 2)$"),
        ("<math><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr></mtable></math>", "$[1, 2]$"),
        ("<math><mn>1</mn><mspace></mspace><mn>2</mn></math>", "$1 2$"),
        ("<ol start=4><li>Rent<li>Pets</ol>", "4. Rent\n5. Pets"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup></math>", "$10^(6)$"),
        ("Town<input value=Ayr><select><option>A<option selected>B</select>", "Town Ayr  B"),
        (
            "<table><caption>Fees</caption><tr><th>Plan<th>Fee<tr><td rowspan=2>A<td>1<tr><td>2",
            "Fees\n\n| Plan | Fee |\n| --- | --- |\n| A | 1 |\n| A | 2 |",
        ),
    ],
)
def test_a_web_page_gives_its_content(html, text):
    assert file_text("a.html", html.encode()) == text
    assert file_text("a.txt", html.encode()) == html


def test_a_book_is_read_in_the_order_of_its_spine():
    book = {
        "META-INF/container.xml": "<container><rootfile full-path='b/a.opf'/></container>",
        "b/a.opf": "<package><title>Tides</title><item id='1' href='x%20y.html'/>"
        "<item id='2' href='z.html'/><itemref idref='2'/><itemref idref='1'/></package>",
        "b/x y.html": "<?xml version='1.0'?><html><head><title/></head><body>Low</body></html>",
        "b/z.html": "<p>High</p>",
    }
    assert file_text("a.epub", zipped(book)) == "# Tides\n\nHigh\n\nLow"
