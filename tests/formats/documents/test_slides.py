"""What a reader sees in a PowerPoint file is in its text."""

from support.documents import zipped

from moothall.formats.documents.extract import file_text

OPEN_XML = "http://schemas.openxmlformats.org"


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
