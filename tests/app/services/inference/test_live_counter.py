from types import SimpleNamespace

import numpy as np
import pytest

from app.services.inference.live_counter import LiveCounter
from app.services.inference.stream import create_frame_result
from app.services.media.video import Camera, Frame
from yolocore.boxes import Detections


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (np.arange(30) / 4, []),
        (np.arange(8.0), ["low frame rate (1 a second)"]),
        (np.arange(30) / 4 + 60 * (np.arange(30) > 8), ["at 0:02.0 – 1:02.2"]),
    ],
)
def test_a_low_frame_rate_and_an_outage_are_reported(times, expected):
    counter = LiveCounter(Camera(0), SimpleNamespace(classes=("disc",), confidence=0.25))
    for index, seconds in enumerate(times.tolist()):
        frame = Frame(np.zeros((8, 8, 3), np.uint8), (8, 8), Camera(0), index, seconds)
        counter.update(create_frame_result(frame, Detections()), frame, 0.25)
    for note, text in zip(counter.get_counts().notes, expected, strict=True):
        assert text in note
