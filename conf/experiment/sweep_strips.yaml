# @package _global_
# The three ways to cut.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      render.strips: none,square,fit
