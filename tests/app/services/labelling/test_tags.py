import numpy as np
import pytest

from app.domain.tags import lay_out_tags
from yolocore.boxes import compute_intersections, get_areas

AREA = (0, 0, 640, 480)


def test_a_tag_goes_above_its_box_or_inside_at_the_top_edge():
    xyxy = np.array([(100, 100, 200, 200), (300, 0, 400, 100)], float)
    assert lay_out_tags(xyxy, np.full((2, 2), (50, 16)), AREA) == [
        (100, 84, 150, 100),
        (300, 0, 350, 16),
    ]


def test_a_tag_does_not_cover_a_small_untagged_box():
    xyxy = np.array([(100, 100, 140, 120), (110, 88, 120, 98)], float)
    assert lay_out_tags(xyxy, np.array([(50, 16), (0, 0)]), AREA) == [(100, 120, 150, 136), None]


@pytest.mark.parametrize("seed", range(5))
def test_dense_tags_cover_neither_other_tags_nor_boxes(seed):
    rng = np.random.default_rng(seed)
    top_lefts = rng.uniform(0, (600, 440), (80, 2))
    xyxy = np.hstack([top_lefts, top_lefts + rng.uniform(5, 40, (80, 2))])
    tags = np.array(list(filter(None, lay_out_tags(xyxy, np.full((80, 2), (60, 16)), AREA))))
    assert len(tags) > 40
    assert np.count_nonzero(compute_intersections(tags, tags)) == len(tags)
    assert (compute_intersections(tags, xyxy).sum(0) <= 0.2 * get_areas(xyxy) + 1e-6).all()
    assert ((tags >= 0) & (tags <= AREA[2:] * 2)).all()
