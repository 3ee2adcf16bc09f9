# @package _global_
# One image a crop.
render:
  strips: none
