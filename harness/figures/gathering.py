"""Joining blobs into one figure: panels first, then the text around them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.core.geometry import Box
from harness.figures.blobs import Blob
from harness.figures.settings import FigureSettings

_GRAZE = 2.0
"""Points by which a figure's box may reach into an obstacle's."""


def distance(a: Box, b: Box) -> float:
    return max(-a.overlap_x(b), -a.overlap_y(b), 0)


@dataclass(frozen=True)
class Gatherer:
    obstacles: Sequence[Box]
    """Running text, captions and tables."""
    settings: FigureSettings

    def is_clear(self, box: Box, inside: Box | None = None) -> bool:
        """Whether `box` meets no obstacle but those that `inside` meets already."""
        inner = box.grow(-_GRAZE)
        return all(
            other.clip(inner).is_empty
            or (inside is not None and not other.clip(inside.grow(-_GRAZE)).is_empty)
            for other in self.obstacles
        )

    def gather(self, seed: Box, blobs: Sequence[Blob], reach: Callable[[Box, Blob], float]) -> Box:
        """`seed` with each blob that is within its `reach` of the growing box and leaves the box clear."""
        box, waiting = seed, sorted(blobs, key=lambda blob: distance(seed, blob.box))
        while True:
            left = []
            for blob in waiting:
                if distance(box, blob.box) > reach(box, blob):
                    left.append(blob)
                elif (joined := Box.around([box, blob.box])) != box and self.is_clear(joined, box):
                    box = joined
            if len(left) == len(waiting):
                return box
            waiting = left
