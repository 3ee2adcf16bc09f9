# @package _global_
# The truth's boxes, to measure reading apart from locating.
crop: truth
