# OCR on this machine. It is shown images as Claude's standard tier would deliver them.
provider: local
id: local
