defaults:
  - /model@model: openai_compatible
