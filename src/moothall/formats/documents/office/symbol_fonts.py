"""Translate text in fonts that draw a sign in a letter's place: in Symbol, "m" is "μ"."""

from string import ascii_letters

_PRIVATE_USE = 0xF000
"""Word adds this to a symbol's code."""
SYMBOL_FONTS = {
    "Symbol": str.maketrans(
        ascii_letters + "-@£¥¬®°±³´¶·¸¹º»ÄÅÎÑÕÖ×åò",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ−≅≤∞←→°±≥×∂•÷≠≡≈⊗⊕∈∇∏√⋅∑∫",
    ),
    "Wingdings": str.maketrans("opq¨§ûüýþxàè", "☐☐☐☐▪✗✓☒☑☒→→"),
    "Wingdings 2": str.maketrans("£OPQRST", "☐✗✓☒☑☒☒"),
}


def translate_symbols(text: str, font: str | None) -> str:
    """Return the text as the font draws it."""
    signs = SYMBOL_FONTS.get(font or "")
    if not signs:
        return text
    codes = (
        code - _PRIVATE_USE if 0 <= code - _PRIVATE_USE < 256 else code for code in map(ord, text)
    )
    return "".join(map(chr, codes)).translate(signs)
