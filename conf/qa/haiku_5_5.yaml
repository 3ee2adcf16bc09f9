defaults:
  - /model@model: haiku_5_5
