"""Unambiguous tracklets, and complete tracks."""

from dataclasses import dataclass
from enum import IntEnum

from yolocore.boxes import Flags, Floats, Ints
from yolocore.tracking.poses import Poses

Point = tuple[float, float]

WEAK_SCORE_FRACTION = 0.4  # of the confidence threshold: the minimum score that a tracker uses
# A detector repeats its mistake on a static background, so a track that does not move is one
# piece of evidence however long it lasts. It has to score nearly as well as others of its class.
MAX_STATIC_DISTANCE = 1.5  # box sizes; a track that moves less is static
MIN_STATIC_SCORE_FRACTION = 0.6  # of its class's typical high score


class CameraMotion(IntEnum):
    STATIC = 0
    COMPENSATED = 1  # it moved about its first view, and regions are fixed to the scene
    TRAVELLING = 2  # it left its first view, and regions are fixed to the image


@dataclass(frozen=True, eq=False)
class Tracklet:
    """Detections that are all of one object, in order of time."""

    frames: Ints
    xyxy: Floats
    scores: Floats
    classes: Ints
    confident: Flags
    histograms: Floats  # the weighted sum of its boxes' histograms, for each second or less


@dataclass(frozen=True, eq=False)
class Recording:
    """What a `Tracker` has recorded. The boxes are in the pixels of their own frames."""

    tracklets: list[Tracklet]
    poses: Poses | None = None  # of each frame; None if the camera is static or travelling


@dataclass(frozen=True, eq=False)
class Track:
    """One object's path, with a box in every frame from its first to its last."""

    id: int  # from 1, in order of appearance
    class_index: int
    first_frame: int
    seconds: Floats
    xyxy: Floats
    scores: Floats
    scene_xyxy: Floats | None = None  # `xyxy` without the camera's motion, if there was any
    # Where its foot point crossed the image border, before its first box and after its last.
    entry_point: Point | None = None
    exit_point: Point | None = None

    @property
    def frames(self) -> range:
        return range(self.first_frame, self.first_frame + len(self.scores))
