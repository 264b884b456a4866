"""Build small documents for the tests to read."""

import io
import zipfile

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls


def pdf(*lines):
    """A one-page PDF with these lines of text."""
    shown = " ".join(f"({line}) Tj 0 -20 Td" for line in lines)
    return drawn(f"BT /F 12 Tf 50 750 Td {shown} ET")


def at(x, y, text):
    return f"BT /F 12 Tf {x} {y} Td ({text}) Tj ET "


SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"


def drawn(*pages, notes=()):
    """A PDF with a page for each content stream. The notes are the first page's annotations."""
    listed = " ".join(f"{3 + n} 0 R" for n in range(len(notes)))
    first = 3 + len(notes)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{listed}]>>>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        *(f"<</Type/Annot{note}>>" for note in notes),
    ]
    fonts = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    for number, stream in enumerate(pages):
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{fonts}"
            f"/Contents {len(objects) + 2} 0 R/Annots[{listed * (number == 0)}]>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    file, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF"
    return f"{file}xref\n0 {size}\n0000000000 65535 f \n{places}{end}".encode()


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def word(paragraph):
    """A Word file of one paragraph, given as XML."""
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{paragraph}</w:p>"))
    return saved(document)


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


UNCLEAR = "name,age\nHélène,40\n".encode("cp1252")
"""It reads as well in Windows-1250."""
