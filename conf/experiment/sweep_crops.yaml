# @package _global_
# Tight crops against caption crops.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      crop: tight,caption
