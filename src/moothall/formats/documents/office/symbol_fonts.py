"""Fonts that draw a sign in a letter's place. In Symbol, "5 mg" reads as "5 μg"."""

from string import ascii_letters

_PRIVATE = 0xF000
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
    if not (signs := SYMBOL_FONTS.get(font or "")):
        return text
    codes = (code - _PRIVATE if 0 <= code - _PRIVATE < 256 else code for code in map(ord, text))
    return "".join(map(chr, codes)).translate(signs)
