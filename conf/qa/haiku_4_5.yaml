defaults:
  - /model@model: haiku_4_5
