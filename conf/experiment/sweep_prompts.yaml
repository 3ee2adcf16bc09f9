# @package _global_
# The shipped prompts. Name a model: the local reader has no prompt.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prompt: full,compact,image_only
