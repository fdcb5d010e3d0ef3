"""Box propagation through a track's gap, a frame at a time: from one label, or between two."""

from collections.abc import Callable, Generator, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from app.domain.labels import Corners, Origin
from app.domain.tracks import TrackGap
from yolocore.boxes import Floats, get_sizes

if TYPE_CHECKING:
    from app.services.clips.single_object_tracker import Observation

Observe = Callable[[int], "Observation"]
_BLEND_FRAMES_PER_SIZE = 12  # over which a distance of one box size is interpolated


class TrackedBox(NamedTuple):
    xyxy: Corners
    origin: Origin  # ACCEPTED where a detection positioned it, and otherwise FOLLOWED
    is_uncertain: bool = False


class Propagation:
    """The boxes propagated from one label. One thread advances it while another reads it."""

    def __init__(self, gap: TrackGap, stop: int, velocity: Floats | None) -> None:
        """Without a target it runs until `stop`, which may be past a track end that is undone."""
        self.start, self.stop = gap.start, stop
        self.target = gap.target
        self.boxes = [TrackedBox(gap.label.xyxy, gap.label.origin)]  # from `start` on
        self.is_done = False
        self._velocity = velocity
        self._steps: Iterator[None] | None = None

    @property
    def next_frame(self) -> int:
        """The first frame that has no box yet."""
        return self.start + len(self.boxes)

    def get_box(self, frame: int) -> TrackedBox | None:
        return self.boxes[frame - self.start] if self.start <= frame < self.next_frame else None

    def can_fill(self, gap: TrackGap) -> bool:
        """Return whether the boxes pass through the labels of `gap`, as accepted ones do."""
        first, last = self.get_box(gap.start), self.get_box(gap.stop)
        if not first or first.xyxy != gap.label.xyxy:
            return False
        if gap.target is None:
            return self.target is None
        return gap.target == (self.target if gap.stop == self.stop else last and last.xyxy)

    def process_frame(self, observe: Observe) -> None:
        """Process one more frame. Any error, such as an unreadable frame, sets `is_done`."""
        self._steps = self._steps or (
            self._propagate_both_ways if self.target else self._propagate_forwards
        )(observe)
        try:
            next(self._steps)
        except StopIteration:
            self.is_done = True
        except BaseException:
            self.is_done = True
            raise

    def _propagate_forwards(self, observe: Observe) -> Generator[None, None, None]:
        frames = range(self.start, self.stop)
        for box in _track_box(observe, frames, self.boxes[0].xyxy, self._velocity):
            self.boxes.append(box)
            yield

    def _propagate_both_ways(self, observe: Observe) -> Generator[None, None, None]:
        assert self.target
        forwards, backwards = self.boxes[:1], [TrackedBox(self.target, Origin.DRAWN)]
        for boxes, frames, velocity in (
            (forwards, range(self.start, self.stop), self._velocity),
            (backwards, range(self.stop, self.start, -1), None),
        ):
            for box in _track_box(observe, frames, boxes[0].xyxy, velocity):
                boxes.append(box)
                yield
        self.boxes = join_passes(forwards, backwards, self.stop - self.start + 1)[:-1]


def join_passes(
    forwards: Sequence[TrackedBox], backwards: Sequence[TrackedBox], frame_count: int
) -> list[TrackedBox]:
    """Return `frame_count` boxes from a pass `forwards` and a pass `backwards`.

    Each pass is accurate near its own label and may drift later, so they are joined where they are
    closest. The larger their distance there, the more frames are interpolated instead.
    """
    forward_xyxy = np.array([box.xyxy for box in forwards])
    backward_xyxy = np.array([box.xyxy for box in backwards[::-1]])
    first_backward = frame_count - len(backward_xyxy)
    last_forward, resume_index = len(forward_xyxy) - 1, first_backward
    if first_backward <= last_forward:
        overlap = forward_xyxy[first_backward:], backward_xyxy[: len(forward_xyxy) - first_backward]
        box_sides = np.sqrt((get_sizes(overlap[0]) + get_sizes(overlap[1])).prod(1)) / 2
        distances = np.abs(overlap[0] - overlap[1]).mean(1) / box_sides
        # Among nearly equal distances, as after a resized label, the middle of the gap wins.
        bias = 0.1 * np.abs(np.arange(first_backward, last_forward + 1) / (frame_count - 1) - 0.5)
        best = int((distances + bias).argmin())
        closest, radius = first_backward + best, 1 + int(distances[best] * _BLEND_FRAMES_PER_SIZE)
        last_forward, resume_index = (
            max(0, closest - radius),
            min(frame_count - 1, closest + radius),
        )
    interpolated = np.linspace(
        forward_xyxy[last_forward],
        backward_xyxy[resume_index - first_backward],
        resume_index - last_forward + 1,
    )
    is_uncertain = resume_index - last_forward > 2  # passes that agree join in one frame
    return [
        *forwards[: last_forward + 1],
        *(
            TrackedBox(tuple(xyxy), Origin.FOLLOWED, is_uncertain)
            for xyxy in interpolated[1:-1].tolist()
        ),
        *backwards[frame_count - 1 - resume_index :: -1],
    ]


def _track_box(
    observe: Observe, frames: range, xyxy: Corners, velocity: Floats | None
) -> Iterator[TrackedBox]:
    """Yield a box for each of `frames` after the first, until the object is lost."""
    from app.services.clips.single_object_tracker import SingleObjectTracker  # imports OpenCV

    tracker = SingleObjectTracker(observe(frames[0]), xyxy, velocity)
    for frame in frames[1:]:
        if not (tracked_xyxy := tracker.update_box(observe(frame))):
            return
        origin = Origin.ACCEPTED if tracker.is_detected else Origin.FOLLOWED
        yield TrackedBox(tracked_xyxy, origin, tracker.is_uncertain)
