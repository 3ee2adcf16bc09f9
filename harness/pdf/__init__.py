"""PDFs as words, rules and pixels in one upright frame. The only room that imports PyMuPDF."""
