defaults:
  - /model@model: sonnet_4_6
