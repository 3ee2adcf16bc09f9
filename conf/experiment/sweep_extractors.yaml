# @package _global_
# The vision path beside the free text-layer readers.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      extractor: textlayer,pymupdf,vision
