# @package _global_
# The local reader and three Claude models. It costs money: try dry_run=true first.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: local,haiku_4_5,haiku_5_5,sonnet_5_6
