# @package _global_
# Fixed resolutions, cut so that none is shrunk unless the crop is too wide.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      render.dpi: 72,100,150,200
      render.strips: fit
