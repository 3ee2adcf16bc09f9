# @package _global_
# Crops from one caption to the next.
defaults:
  - override /crop: caption
