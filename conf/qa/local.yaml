defaults:
  - /model@model: local
