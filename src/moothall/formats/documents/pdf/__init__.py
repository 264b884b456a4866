"""Read PDF files: PDFium gives characters and lines, and the layout is inferred from them."""
