"""Scoring extracted tables against the truth."""

from harness.tables.scoring.items import Judged, score_tables
from harness.tables.scoring.scores import METRICS

__all__ = ["METRICS", "Judged", "score_tables"]
