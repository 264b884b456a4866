"""What a reader sees in a document is in its text."""

import json

import docx
import openpyxl
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from support.documents import SCAN, at, drawn, saved, word, zipped

from moothall.errors import SetupError
from moothall.formats.chunks import split_document
from moothall.formats.documents.extract import file_text
from moothall.formats.markdown import PICTURES_LEFT_OUT, table

OPEN_XML = "http://schemas.openxmlformats.org"


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t xml:space='preserve'>{text}</w:t></w:r>"


def field(data, code):
    return (
        f"<w:r><w:fldChar w:fldCharType='begin'><w:ffData>{data}</w:ffData></w:fldChar></w:r>"
        f"<w:r><w:instrText>{code}</w:instrText></w:r><w:r><w:fldChar w:fldCharType='end'/></w:r>"
    )


UP = "<w:vertAlign w:val='superscript'/>"
ENTRIES = "<w:result w:val='1'/><w:listEntry w:val='Red'/><w:listEntry w:val='Blue'/>"
HALF = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"
RUBY = f"<w:rt>{run('とうきょう')}</w:rt><w:rubyBase>{run('東京')}</w:rubyBase>"


def control(runs):
    return f"<w:sdt><w:sdtContent>{runs}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    ("paragraph", "text"),
    [
        (run("10") + run("-", UP) + run("6", UP), "10⁻⁶"),
        (run("2") + run("n", UP) + run("+1", UP), "2^(n+1)"),
        (run("1") + run("st", UP) + run(" May"), "1st May"),
        (run("10") + run("e", UP), "10^(e)"),
        (run("H") + run("2", "<w:position w:val='-8'/>") + run("O"), "H₂O"),
        (run("90", "<w:strike/>") + run("40"), "~~90~~40"),
        (run("90", "<w:dstrike/>") + run("40"), "~~90~~40"),
        (run("9", "<w:vanish/>") + run("40", "<w:vanish w:val='0'/>"), "40"),
        (run("jo_", "<w:b/>") + run("b@example.org"), "jo_b@example.org"),
        (f"<w:del><w:r><w:delText>9</w:delText></w:r></w:del><w:ins>{run('4')}</w:ins>", "4"),
        (run("5") + "<w:r><w:noBreakHyphen/></w:r>" + run("7"), "5-7"),
        (run("5 ") + "<w:r><w:sym w:font='Symbol' w:char='F06D'/></w:r>" + run("g"), "5 μg"),
        (run("5 ") + run("m", "<w:rFonts w:ascii='Symbol'/>") + run("g"), "5 μg"),
        (control(run("Abyford")), "Abyford"),
        (run("10") + control(control(run("6", UP)) + run("9", "<w:vanish/>")), "10⁶"),
        (f"<w:r><w:ruby>{RUBY}</w:ruby></w:r>" + run("へ"), "東京(とうきょう)へ"),
        (field("<w:checkBox><w:checked/></w:checkBox>", "FORMCHECKBOX") + run(" Yes"), "[x] Yes"),
        (field(f"<w:ddList>{ENTRIES}</w:ddList>", "FORMDROPDOWN"), "Blue"),
        (run("Take ") + f"<m:oMath>{HALF}</m:oMath>", r"Take $\frac{1}{2}$"),
    ],
    ids=lambda value: value[:12],
)
def test_a_line_of_a_word_file_reads_as_it_looks(paragraph, text):
    assert file_text("a.docx", word(paragraph)) == text


def test_a_word_file_keeps_its_margins_comments_numbers_and_merged_cells():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.sections[0].footer.paragraphs[0].text = "Acme"
    for clause in ("Rent", "Pets"):
        last = document.add_paragraph(clause, style="List Number")
    document.add_comment(last.runs, "Cats too?", author="Al")
    table = document.add_table(4, 3)
    for (top, left, bottom, right), text in {
        (0, 0, 1, 0): "Plan",
        (0, 1, 0, 2): "Fee",
        (1, 1, 1, 1): "2025",
        (1, 2, 1, 2): "2026",
        (2, 0, 3, 0): "Basic",
        (2, 1, 2, 1): "5",
        (3, 2, 3, 2): "7",
    }.items():
        table.cell(top, left).merge(table.cell(bottom, right)).text = text
    assert file_text("a.docx", saved(document)).split("\n\n") == [
        "Draft",
        "1. Rent\n2. Pets [Comment by Al: Cats too?]",
        "| Plan | Fee / 2025 | Fee / 2026 |\n| --- | --- | --- |\n"
        "| Basic | 5 |  |\n| Basic |  | 7 |",
        "Acme",
    ]


def test_a_word_file_inherits_looks_through_styles_and_drops_deleted_rows():
    document = docx.Document()
    up, power = (document.styles.add_style(n, WD_STYLE_TYPE.CHARACTER) for n in ("Up", "Power"))
    up.font.superscript, power.base_style = True, up
    document.styles.add_style("Aside", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.add_paragraph("10").add_run("6", power)
    document.add_paragraph("9", "Aside").add_run("4").font.hidden = False
    for row, text in zip(document.add_table(2, 1).rows, ("Kept", "Gone"), strict=True):
        row.cells[0].text = text
    row._tr.get_or_add_trPr().append(OxmlElement("w:del"))
    assert file_text("a.docx", saved(document)) == "10⁶\n\n4\n\nKept"


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        (",Dose,Dose;Adult,500 mg,1000 mg;Child,250 mg,500 mg", " | Dose | Dose"),
        (",Dose,Dose;Adult,2000,1950;Child,250,500", " | Dose | Dose"),
        (",Cover,Cover;Basic,yes,no;Full,yes,yes", " | Cover | Cover"),
        ("Item,Sum,Sum;,5,7;b,6,8", "Item | Sum | Sum"),
        ("2024,2024;Rent,1200;Food,300", "2024 | 2024"),
        (",Sales,Sales;Town,Q1,Q2;Ayr,5,7", "Town | Sales / Q1 | Sales / Q2"),
    ],
)
def test_only_names_join_a_merged_heading(rows, header):
    assert table(row.split(",") for row in rows.split(";")).startswith(f"| {header} |\n")


def test_figures_on_a_cells_lines_stay_apart():
    text = table([["Net\nsum", "b"], ["100\n200\n\n-300", "1 000"]])
    assert text == "| Net sum | b |\n| --- | --- |\n| 100; 200; -300 | 1 000 |"


def test_slides_have_their_numbers_in_the_order_shown():
    names = (
        f"xmlns:p='{OPEN_XML}/presentationml/2006/main' xmlns:a='{OPEN_XML}/drawingml/2006/main' "
        f"xmlns:r='{OPEN_XML}/officeDocument/2006/relationships'"
    )

    def links(kind, *targets):
        kind = f"{OPEN_XML}/officeDocument/2006/relationships/{kind}"
        each = (f"<Relationship Id='{t[-5]}' Type='{kind}' Target='{t}'/>" for t in targets)
        space = f"{OPEN_XML}/package/2006/relationships"
        return f"<Relationships xmlns='{space}'>{''.join(each)}</Relationships>"

    def slide(runs, show=1):
        shape = f"<p:sp><p:txBody><a:p>{runs}</a:p></p:txBody></p:sp>"
        return f"<p:sld {names} show='{show}'><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>"

    order = "<p:sldIdLst><p:sldId id='256' r:id='b'/><p:sldId id='257' r:id='a'/></p:sldIdLst>"
    power = "<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline='30000'/><a:t>6</a:t></a:r>"
    deck = {
        "_rels/.rels": links("officeDocument", "ppt/presentation.xml"),
        "ppt/presentation.xml": f"<p:presentation {names}>{order}</p:presentation>",
        "ppt/_rels/presentation.xml.rels": links("slide", "slides/a.xml", "slides/b.xml"),
        "ppt/slides/a.xml": slide(power, show=0),
        "ppt/slides/_rels/a.xml.rels": links("comments", "../comments/c.xml"),
        "ppt/comments/c.xml": "<cmLst><cm><text>Sure?</text></cm></cmLst>",
        "ppt/slides/b.xml": slide("<a:r><a:t>Sales</a:t></a:r>"),
    }
    text = file_text("a.pptx", zipped(deck))
    assert text == "## Slide 1\n\nSales\n\n## Slide 2 (hidden)\n\n10⁶\n\n[Comment: Sure?]"


def test_a_hidden_slide_of_an_open_presentation_is_marked():
    names = " ".join(
        f"xmlns:{name}='urn:oasis:names:tc:opendocument:xmlns:{name}:1.0'"
        for name in ("office", "text", "style", "drawing", "presentation")
    )
    slides = "".join(
        f"<drawing:page drawing:style-name='{name}'><drawing:frame><drawing:text-box>"
        f"<text:p>{name}</text:p></drawing:text-box></drawing:frame></drawing:page>"
        for name in ("Sales", "Spare")
    )
    content = f"""<office:document-content {names}><office:automatic-styles>
        <style:style style:name='Spare'>
        <style:drawing-page-properties presentation:visibility='hidden'/></style:style>
        </office:automatic-styles><office:body><office:presentation>{slides}
        </office:presentation></office:body></office:document-content>"""
    parts = {"mimetype": "application/vnd.oasis.opendocument.presentation", "content.xml": content}
    assert file_text("a.odp", zipped(parts)) == "Sales\n\n(hidden slide) Spare"


def test_an_open_document_reads_as_it_looks():
    names = " ".join(
        f"xmlns:{name}='urn:oasis:names:tc:opendocument:xmlns:{name}:1.0'"
        for name in ("office", "text", "style")
    )
    content = f"""<office:document-content {names}><office:automatic-styles>
        <style:style style:name='up'><style:text-properties style:text-position='super 58%'/>
        </style:style><style:style style:name='power' style:parent-style-name='up'/>
        <style:style style:name='aside' style:family='paragraph'>
        <style:text-properties text:display='none'/></style:style>
        </office:automatic-styles><office:body><office:text>
        <text:p text:style-name='aside'>9<text:span>8</text:span>7</text:p>
        <text:section text:display='none'><text:p>5</text:p></text:section>
        <text:p>10<text:span text:style-name='power'>6</text:span><office:annotation>
        <text:p>Sure?</text:p></office:annotation></text:p>
        </office:text></office:body></office:document-content>"""
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": content,
        "styles.xml": f"<office:document-styles {names}><style:footer><text:p>Acme</text:p>"
        "</style:footer></office:document-styles>",
    }
    assert file_text("a.odt", zipped(parts)) == "10⁶ [Comment: Sure?]\n\nAcme"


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


def test_a_notebook_gives_its_outputs_and_not_its_pictures_bytes():
    outputs = [{"text": ["42\n"]}, {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}}]
    cells = [{"cell_type": "code", "source": ["print(42)"], "outputs": outputs}]
    text = file_text("a.ipynb", json.dumps({"cells": cells}).encode())
    assert text == f"```\nprint(42)\n```\n\nOutput:\n```\n42\n```\n\n{PICTURES_LEFT_OUT}"


def grid(*rows):
    cells = ((x, y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell)
    return "".join(at(50 + 100 * x, 700 - 16 * y, cell) for x, y, cell in cells)


def test_a_pdf_keeps_raised_and_struck_figures_apart():
    raised = "BT /F 12 Tf 50 700 Td (8,935) Tj /F 7 Tf 5 Ts (3) Tj 0 Ts ET "
    struck = at(50, 600, "90 40") + "50 604 m 63 604 l S 66 598 m 80 598 l S"
    assert file_text("a.pdf", drawn(raised + struck)) == "8,935³\n\n~~90~~ 40"


def test_a_pdfs_table_keeps_its_empty_cells_and_its_header_over_a_page():
    first = grid(("Item", "Out", "In"), ("Rent", "90", ""), ("Pay", "", "40"))
    text = file_text("a.pdf", drawn(first, grid(("Tip", "", "5"), ("Gift", "", "6"))))
    header = "| Item | Out | In |\n| --- | --- | --- |\n"
    assert text.split("\n\n") == [
        "# Page 1",
        f"{header}| Rent | 90 |  |\n| Pay |  | 40 |",
        "# Page 2",
        f"{header}| Tip |  | 5 |\n| Gift |  | 6 |",
    ]


def boxed(left, bottom, right, top, *lines):
    """A ruled cell. Its sides are counted in columns and rows."""
    x, y = 50 + 100 * left, 500 + 36 * top
    text = "".join(at(x + 4, y - 16 - 14 * n, line) for n, line in enumerate(lines))
    return f"{x} {y} {100 * (right - left)} {36 * (bottom - top)} re S {text}"


def table_rows(page, **more):
    lines = file_text("a.pdf", drawn(page, **more)).split("\n")
    return [line.strip("| ") for line in lines if "---" not in line]


def test_a_pdfs_ruled_table_keeps_its_merged_and_wrapped_cells():
    cells = [
        *[(0, 2, 1, 4, "Plan"), (1, 3, 3, 4, "Fee"), (1, 2, 2, 3, "2025"), (2, 2, 3, 3, "2026")],
        *[(0, 0, 1, 2, "Fire And", "Theft"), (1, 1, 2, 2, "5"), (2, 1, 3, 2, "6")],
        (1, 0, 3, 1, "7"),
    ]
    assert table_rows("".join(boxed(*cell) for cell in cells)) == [
        "Plan | Fee / 2025 | Fee / 2026",
        "Fire And Theft | 5 | 6",
        "Fire And Theft | 7 | 7",
    ]


def test_a_value_typed_into_a_ruled_table_stays_in_its_cell():
    cells = [(0, 1, 1, 2, "Name"), (1, 1, 2, 2, "Town"), (0, 0, 1, 1, "Al"), (1, 0, 2, 1)]
    value = "/Subtype/Widget/FT/Tx/T(a)/V(Ayr)/Rect[152 502 248 534]"
    page = "".join(boxed(*cell) for cell in cells)
    assert table_rows(page, notes=[value]) == ["Name | Town", "Al | Ayr"]


def test_records_that_share_a_pdfs_box_stay_apart():
    cells = [(0, 1, 1, 2, "Item"), (1, 1, 2, 2, "Fee")]
    cells += [(0, 0, 1, 1, "rent", "food"), (1, 0, 2, 1, "90", "40")]
    page = "".join(boxed(*cell) for cell in cells)
    assert table_rows(page) == ["Item | Fee", "rent | 90", "food | 40"]


def test_a_pdfs_table_without_rules_keeps_a_wrapped_cell_in_its_row():
    header = at(50, 700, "Plan") + at(200, 700, "Fee")
    wrapped = at(50, 680, "Fire And") + at(50, 666, "Theft") + at(200, 673, "5")
    last = at(50, 646, "Glass") + at(200, 646, "7")
    assert table_rows(header + wrapped + last) == ["Plan | Fee", "Fire And Theft | 5", "Glass | 7"]


def test_a_subheading_in_a_pdfs_table_is_not_taken_for_a_wrapped_cell():
    page = grid(("Item", "Sum"), ("Assets", ""), ("Cash", "90"), ("Stock", "40"))
    assert table_rows(page) == ["Item | Sum", "Assets", "Cash | 90", "Stock | 40"]


def test_a_heading_centred_over_two_columns_of_a_pdf_names_both():
    page = at(193, 716, "Sales") + grid(("Town", "Q1", "Q2"), ("Ayr", "10", "20"))
    page += at(350, 716, "Note") + at(350, 700, "Any") + at(350, 684, "None")
    assert "Sales | Sales" in table_rows(page)[0]


def test_a_pdfs_columns_of_prose_are_read_one_after_the_other():
    lines = [f"This is line {n} of the running text" for n in range(12)]
    page = "".join(at(50 + 250 * (n // 6), 700 - 14 * (n % 6), t) for n, t in enumerate(lines))
    assert file_text("a.pdf", drawn(page)).replace("\n\n", "\n").split("\n") == lines


def test_what_was_filled_into_a_pdf_stands_by_its_label():
    notes = [
        "/Subtype/Widget/FT/Tx/T(a)/V(Abyford)/Rect[100 695 250 715]",
        "/Subtype/Widget/FT/Btn/T(b)/V/Y/AS/Y/AP<</N<</Y<<>>>>>>/Rect[100 645 115 660]",
        "/Subtype/Text/T(Al)/Contents(Sure?)/Rect[50 500 70 520]",
    ]
    text = file_text("a.pdf", drawn(at(50, 700, "Town:") + at(50, 650, "Smoker"), notes=notes))
    assert text == "Town: Abyford\n\nSmoker [x]\n\n[Comment by Al: Sure?]"


def test_a_blank_page_is_no_scan():
    assert file_text("a.pdf", drawn(at(50, 700, "One"), "0 0 600 800 re S")) == "# Page 1\n\nOne"


def test_a_scanned_page_among_others_is_marked():
    text = file_text("a.pdf", drawn(SCAN, at(50, 700, "One"), at(50, 700, "Two")))
    assert text.startswith("# Page 1\n\n[This page is a picture")
    assert text.endswith(PICTURES_LEFT_OUT)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (drawn(SCAN + at(50, 20, " Scanned by Acme")), "is a scan"),
        (drawn(*[""] * 501), "has over 500 pages"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage\0".encode("utf-16-le"), "is locked"),
        (zipped({"META-INF/manifest.xml": "<encryption-data/>"}), "is locked"),
        (zipped({"word/document.xml": "<a"}), "cannot be read"),
        (word(""), "holds no text"),
        (b"\0\1\2", "is not in a format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_by_name(content, cause):
    with pytest.raises(SetupError, match=f"^a.file {cause}"):
        file_text("a.file", content)


def test_a_file_that_unpacks_too_large_is_refused_unread():
    with pytest.raises(SetupError, match="unpacks to over 100 MB"):
        file_text("a.pptx", zipped({"ppt/presentation.xml": bytes(110_000_000)}))


def test_every_passage_of_a_table_has_its_sheet_title_and_header():
    book = openpyxl.Workbook()
    book.active.title = "2026"
    for row in (["In thousands"], [], ["item", "fee"], *([f"loan {n}", n] for n in range(200))):
        book.active.append(row)
    passages = [str(chunk) for chunk in split_document("fees.xlsx", saved(book))]
    head = "fees / Sheet 2026: In thousands\n\n| item | fee |\n| --- | --- |\n"
    assert len(passages) > 3
    rows = [row for passage in passages for row in passage.removeprefix(head).split("\n")]
    assert rows == [f"| loan {n} | {n} |" for n in range(200)]
    assert all(passage.startswith(head) for passage in passages)
