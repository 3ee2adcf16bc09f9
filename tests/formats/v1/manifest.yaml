schema_version: 1
documents:
  - pdf: paper.pdf
    id: ponds
    truth: truth.json
    tags: [ecology]
