"""Write a MathML formula as one line of text."""

from bs4 import Tag

_TEMPLATES = {
    "msup": "{}^({})",
    "msub": "{}_({})",
    "msubsup": "{}_({})^({})",
    "mover": "{}^({})",
    "munder": "{}_({})",
    "munderover": "{}_({})^({})",
    "mfrac": "({})/({})",
    "mroot": "({})^(1/({}))",
}


def format_formula(math: Tag) -> str:
    """Return the formula's own LaTeX if it has any, and else a plain rendering."""
    if alternative := math.get("alttext"):
        return str(alternative)
    source = math.find("annotation", encoding="application/x-tex")
    return source.get_text() if source else _format_element(math)


def _format_element(element: Tag) -> str:
    parts = [_format_element(child) for child in element.find_all(True, recursive=False)]
    template = _TEMPLATES.get(element.name)
    if template and template.count("{}") == len(parts):
        return template.format(*parts)
    match element.name:
        case "mtable":
            return f"[{'; '.join(parts)}]"
        case "mtr" | "mlabeledtr":
            return ", ".join(parts)
        case "mfenced":
            separator = str(element.get("separators", ",")).strip()[:1]
            inner = f"{separator} ".join(parts)
            return f"{element.get('open', '(')}{inner}{element.get('close', ')')}"
        case "mphantom" | "annotation" | "annotation-xml":
            return ""
    text = _join(parts) if parts else element.get_text(strip=True)
    return f"√({text})" if element.name == "msqrt" else text


def _join(parts: list[str]) -> str:
    """Join the parts, with a space wherever two numbers would run together."""
    text = ""
    for part in parts:
        if text[-1:].isdecimal() and part[:1].isdecimal():
            text += " "
        text += part
    return text
