"""What a reader sees in an odt or odp file is in its text."""

from support.documents import zipped

from moothall.formats.documents.extract import file_text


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
