"""The tables task: locate, render, read, score."""
