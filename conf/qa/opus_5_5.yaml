defaults:
  - /model@model: opus_5_5
