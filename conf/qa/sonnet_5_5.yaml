defaults:
  - /model@model: sonnet_5_5
