"""A box from one click, by SAM 2.1."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.domain.labels import Corners
from yolocore.images import IntensityRange, read_image

if TYPE_CHECKING:
    from yolocore.foundation.sam import Sam, SamEmbedding

INPUT_SIDE = 1024
_CONFIDENT_SCORE = 0.85
_BACKGROUND_AREA = 0.6  # of the image


def embed_file(
    sam: "Sam", path: Path, size_wh: tuple[int, int], intensity: IntensityRange | None = None
) -> "SamEmbedding":
    """Run the image encoder. It is the slow part, and can be done ahead of the click."""
    return sam.embed_image(read_image(path, intensity, INPUT_SIDE), size_wh, INPUT_SIDE)


def predict_box(sam: "Sam", embedding: "SamEmbedding", x: float, y: float) -> Corners | None:
    masks = sam.decode_prompts(embedding, np.array([[x, y]]))
    fractions = select_box(masks.logits[0], masks.scores[0], np.divide((x, y), embedding.size_wh))
    return None if fractions is None else tuple((fractions * (embedding.size_wh * 2)).tolist())


def select_box(masks: np.ndarray, scores: np.ndarray, point: np.ndarray) -> np.ndarray | None:
    """Return the box of the one of `masks` that most likely is the object at `point`.

    SAM returns an outer, a part and a detail mask. The detail, such as a playing card's pip, often
    scores highest but is never labelled. The part is selected if its score is high, or if the outer
    mask is background. `point` and the result are fractions of the image size.
    """
    import cv2

    boxes = []
    for logits, score in zip(masks, scores, strict=True):
        mask = cv2.resize(logits, (INPUT_SIDE, INPUT_SIDE)) > 0
        count, regions, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
        if count > 1:
            column, row = (point * INPUT_SIDE).astype(int).clip(0, INPUT_SIDE - 1)
            region = regions[row, column] or 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
            left, top, width, height = stats[region, :4] / INPUT_SIDE
            boxes.append((score, width * height, np.array([left, top, left + width, top + height])))
    if not boxes:
        return None
    by_area = sorted(boxes, key=lambda box: box[1], reverse=True)
    (_, outer_area, outer), (part_score, _, part) = by_area[0], by_area[min(1, len(boxes) - 1)]
    return part if outer_area > _BACKGROUND_AREA or part_score > _CONFIDENT_SCORE else outer
