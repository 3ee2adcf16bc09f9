# Locate, render, and read the images with `model`.
name: vision
