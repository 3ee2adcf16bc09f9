# The text layer first; `model` reads the tables whose doubt reaches the threshold.
name: routed
threshold: 0.2
