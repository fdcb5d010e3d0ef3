"""Synthetic sets of images with known relations: copies, clips, tiles and Roboflow's copies."""

import shutil

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance

from app.domain.datasets import ImageRecord, NamedBox
from app.domain.labels import ImageState
from app.services.datasets.image_files import read_image_metadata
from app.storage.bulk_insert import insert_records

SIZE = (80, 64)
NAMES = ("disc", "square")


class RelatedSet:
    """Each method draws one group. Names are plain numbers, so only content reveals relations."""

    def __init__(self, directory, seed=0):
        self.directory, self.rng = directory, np.random.default_rng(seed)
        self.records, self.groups, self.clips = [], [], []
        self._saved_count = 0
        directory.mkdir(parents=True, exist_ok=True)

    def draw_single(self):
        self._save_image(*self._draw_scene())

    def draw_resaved_copies(self, count=2):
        image, boxes = self._draw_scene()
        paths = [self._save_image(image, boxes)]
        for quality in range(90, 90 - 5 * (count - 1), -5):
            paths.append(self._save_image(image, boxes, self._make_random_name(), quality=quality))
        self.groups.append(paths)

    def draw_exact_copies(self):
        image, boxes = self._draw_scene()
        path = self._save_image(image, boxes)
        copy = shutil.copy(path, self.directory / self._make_random_name())
        self.records.append(ImageRecord(read_image_metadata(copy), boxes, ImageState.LABELLED))
        self.groups.append([path, copy])

    def draw_roboflow_copies(self):
        image, ((name, (x1, y1, x2, y2), *_),) = self._draw_scene()
        mirrored = NamedBox(name, (SIZE[0] - x2, y1, SIZE[0] - x1, y2))
        versions = [
            (image, [NamedBox(name, (x1, y1, x2, y2))]),
            (ImageEnhance.Brightness(image).enhance(1.3), [NamedBox(name, (x1, y1, x2, y2))]),
            (image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), [mirrored]),
        ]
        source = f"{len(self.records)}_jpg.rf."
        self.groups.append(
            [
                self._save_image(*version, f"{source}{self.rng.bytes(16).hex()}.jpg")
                for version in versions
            ]
        )

    def draw_tiles(self, columns=2, rows=2):
        step_x, step_y = int(SIZE[0] * 0.77), int(SIZE[1] * 0.77)
        source_image = self._draw_background(
            (SIZE[0] + step_x * (columns - 1), SIZE[1] + step_y * (rows - 1))
        )
        corners = [(x * step_x, y * step_y) for y in range(rows) for x in range(columns)]
        boxes = [self._draw_object(source_image, x + 30, y + 22) for x, y in corners]
        self.groups.append(
            [
                self._save_image(
                    source_image.crop((x, y, x + SIZE[0], y + SIZE[1])),
                    [NamedBox(box.name, (30, 22, 46, 38))],
                )
                for (x, y), box in zip(corners, boxes, strict=True)
            ]
        )

    def draw_clip(self, frame_count, interval_seconds=2.0, as_stills=False):
        """Draw an object that moves over a static scene. With `as_stills`, no clip is recorded."""
        background, name, paths = self._draw_background(SIZE), f"clip {len(self.records)}", []
        for frame in range(frame_count):
            image, x = background.copy(), 60 * frame / frame_count
            box = self._draw_object(image, x, 24, NAMES[0])
            timing = {} if as_stills else {"clip": name, "seconds": frame * interval_seconds}
            paths.append(self._save_image(image, [box], **timing))
        self.clips.append(paths)

    def add_to_project(self, project):
        insert_records(project.store, self.records, NAMES)
        self.records = []

    def _draw_background(self, size):
        cells = self.rng.integers(20, 150, (size[1] // 6, size[0] // 6, 3), np.uint8)
        return Image.fromarray(cells).resize(size, Image.Resampling.BICUBIC)

    def _draw_object(self, image, x, y, name=None):
        name, draw = name or NAMES[self.rng.integers(2)], ImageDraw.Draw(image)
        (draw.ellipse if name == "disc" else draw.rectangle)((x, y, x + 15, y + 15), "white")
        return NamedBox(name, (x, y, x + 16, y + 16))

    def _draw_scene(self):
        image = self._draw_background(SIZE)
        return image, [self._draw_object(image, *self.rng.integers(0, 48, 2).tolist())]

    def _make_random_name(self):
        return f"{self.rng.integers(10**12, 10**13)}.jpg"

    def _save_image(self, image, boxes, name=None, quality=95, **timing):
        self._saved_count += 1
        path = self.directory / (name or f"{self._saved_count}.jpg")
        image.save(path, quality=quality)
        self.records.append(
            ImageRecord(read_image_metadata(path, **timing), boxes, ImageState.LABELLED)
        )
        return path


def draw_mixture(directory, count, seed):
    """Return about `count` images, in groups of every kind."""
    dataset = RelatedSet(directory, seed)
    kinds = [
        dataset.draw_single,
        dataset.draw_resaved_copies,
        dataset.draw_exact_copies,
        dataset.draw_roboflow_copies,
        dataset.draw_tiles,
    ]
    for fraction in dataset.rng.choice([0, 0.1, 0.2, 0.4], 2):
        if fraction * count >= 4:
            dataset.draw_clip(round(fraction * count), dataset.rng.choice([0.5, 2]))
    while len(dataset.records) < count:
        kinds[dataset.rng.integers(len(kinds))]()
    return dataset
