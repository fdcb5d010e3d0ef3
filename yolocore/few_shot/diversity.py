"""Selection of the images that best represent a set, by their embeddings."""

import numpy as np

from yolocore.boxes import Floats
from yolocore.few_shot.pooling import normalize_vectors

MAX_CANDIDATE_COUNT = 1500  # callers subsample to this, since the cost is quadratic


def select_representatives(candidates: Floats, known: Floats, count: int) -> list[int]:
    """Return the indices of up to `count` rows of `candidates`, by greedy facility location.

    Each most raises the similarity of all candidates to their nearest selected or `known` row, so
    every prefix is a good selection: common scenes come first, then rarer ones, and copies last.
    """
    if not len(candidates):
        return []
    mean = candidates.mean(0)
    centered = normalize_vectors(candidates - mean).astype(np.float32)
    similarity = centered @ centered.T
    known_similarity = centered @ normalize_vectors(known.reshape(-1, len(mean)) - mean).T
    coverage = known_similarity.max(1, initial=0).astype(np.float32)
    selected: list[int] = []
    for _ in range(min(count, len(candidates))):
        gains = np.maximum(similarity, coverage).sum(1)
        gains[selected] = -np.inf
        selected.append(int(gains.argmax()))
        coverage = np.maximum(coverage, similarity[selected[-1]])
    return selected
