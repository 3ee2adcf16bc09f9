"""Drives any task over a corpus: workers, the request scheduler, progress and failures."""
