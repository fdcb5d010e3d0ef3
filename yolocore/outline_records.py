"""The record that holds an object's outline and its measurements, in image pixels."""

import numpy as np

VERTEX_COUNT = 32
OUTLINE_DTYPE = np.dtype(
    [
        ("xyxy", "<f4", 4),  # the box that was traced
        ("area", "<f4"),
        ("axis", "<f4", 2),  # the vector between the two points that are furthest apart
        ("vertices", "<f4", (VERTEX_COUNT, 2)),
    ]
)
