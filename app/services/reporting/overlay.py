"""Drawing tracks, lines and zones into the frames of a saved video, without Qt."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from app.domain.results import ImageResult
from app.services.analysis.video_counts import RegionTotals, VideoCounts
from app.services.media.drawing import draw_detections, render_text_tag
from app.services.reporting.sinks import ClassInfo
from yolocore.boxes import Detections
from yolocore.images import RgbImage
from yolocore.tracking.counting import Region

REGION_COLOR = "#ffe14d"


def format_track_tags(detections: Detections, class_names: Sequence[str]) -> list[str] | None:
    """Return each box's class name and track id, or None if the boxes are not tracked."""
    if detections.track_ids is None:
        return None
    boxes = zip(detections.classes, detections.track_ids, strict=True)
    return [f"{class_names[class_index]} {track_id}" for class_index, track_id in boxes]


class Overlay:
    """Draws frames in order, each with the totals up to its own time."""

    def __init__(self, counts: VideoCounts, classes: ClassInfo) -> None:
        self._counts, self._classes = counts, classes
        self._totals = [RegionTotals() for _ in counts.regions]
        self._next_events = [0] * len(counts.regions)

    def draw(self, result: ImageResult, image: RgbImage) -> RgbImage:
        classes, detections = self._classes, result.detections
        for index, events in enumerate(self._counts.events):
            while self._next_events[index] < len(events):
                if (event := events[self._next_events[index]]).frame > result.frame_index:
                    break
                if event.class_index in classes.selected:
                    self._totals[index].add(event)
                self._next_events[index] += 1
        tags = format_track_tags(detections, classes.names)
        image = draw_detections(image, detections, classes.names, classes.colors, tags)
        return draw_regions(image, self._counts.regions, self._totals)


def draw_regions(
    pixels: RgbImage, regions: Sequence[Region], totals: Sequence[RegionTotals] = ()
) -> RgbImage:
    if not regions:
        return pixels
    image = Image.fromarray(pixels)
    draw = ImageDraw.Draw(image)
    width, size = max(2, max(image.size) // 300), max(13, max(image.size) // 50)
    for region in regions:
        outline = [*region.points, region.points[0]]
        draw.line(outline, "black", width + 2, "curve")
        draw.line(outline, REGION_COLOR, width, "curve")
    for index, region in enumerate(regions):
        caption = f"   {totals[index].format_caption(region)}" if totals else ""
        tag = render_text_tag(region.name + caption, REGION_COLOR, size)
        x, y = min(region.points, key=lambda point: point[1])
        left = max(0, min(round(x - tag.width / 2), image.width - tag.width))
        image.paste(tag, (left, max(0, round(y) - tag.height - width)))
    return np.asarray(image)
