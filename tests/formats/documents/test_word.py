"""What a reader sees in a Word file is in its text."""

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement
from support.documents import saved, word

from moothall.formats.documents.extract import file_text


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


def test_a_word_file_keeps_its_structure():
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


def test_a_word_file_inherits_formatting_through_styles():
    document = docx.Document()
    up = document.styles.add_style("Up", WD_STYLE_TYPE.CHARACTER)
    up.font.superscript = True
    power = document.styles.add_style("Power", WD_STYLE_TYPE.CHARACTER)
    power.base_style = up
    document.styles.add_style("Aside", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.add_paragraph("10").add_run("6", power)
    document.add_paragraph("9", "Aside").add_run("4").font.hidden = False
    assert file_text("a.docx", saved(document)) == "10⁶\n\n4"


def test_a_word_files_deleted_row_is_dropped():
    document = docx.Document()
    for row, text in zip(document.add_table(2, 1).rows, ("Kept", "Gone"), strict=True):
        row.cells[0].text = text
    row._tr.get_or_add_trPr().append(OxmlElement("w:del"))
    assert file_text("a.docx", saved(document)) == "Kept"
