import io

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def pdf(*lines):
    """A one-page PDF with these lines of text."""

    def names(**entries):
        pairs = ((f"/{k}", NameObject(v) if isinstance(v, str) else v) for k, v in entries.items())
        return DictionaryObject({NameObject(key): value for key, value in pairs})

    writer, content, saved = PdfWriter(), DecodedStreamObject(), io.BytesIO()
    page = writer.add_blank_page(600, 800)
    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    page[NameObject("/Resources")] = names(Font=names(F=font))
    shown = " ".join(f"({line}) Tj 0 -20 Td" for line in lines)
    content.set_data(f"BT /F 12 Tf 50 750 Td {shown} ET".encode())
    page.replace_contents(content)
    writer.write(saved)
    return saved.getvalue()
