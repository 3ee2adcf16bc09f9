# @package _global_
# The table with its caption and footnotes.
crop: tight
