defaults:
  - /model@model: opus_5
