# @package _global_
# The page's full width, from one caption to the next.
crop: caption
