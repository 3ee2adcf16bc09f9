# @package _global_
# Strips sized to the model's real limits, as near 250 DPI as the width allows.
render:
  strips: fit
  strip_dpi_threshold: 250
