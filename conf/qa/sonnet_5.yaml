defaults:
  - /model@model: sonnet_5
