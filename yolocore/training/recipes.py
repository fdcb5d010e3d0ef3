"""The default recipe, which `docs/recipe.md` explains, and stock YOLOv5's."""

import math

import numpy as np

from yolocore.data.settings import Augmentation
from yolocore.loss.settings import LossSettings
from yolocore.training.input_size import SizeStatistics
from yolocore.training.settings import Recipe


def make_stock_recipe(
    image_count: int, class_count: int, image_size: int, batch_size: int
) -> Recipe:
    return Recipe(
        warmup_images=max(3 * image_count, 100 * batch_size),
        loss=LossSettings(obj_gain=(image_size / 640) ** 2, cls_gain=0.5 * class_count / 80),
    )


def make_default_recipe(
    statistics: SizeStatistics,
    class_count: int,
    image_size: int,
    canvas_wh: tuple[int, int],
    batch_size: int,
    pretrained: bool,
) -> Recipe:
    """Return a recipe of many small steps on crops that are dense in objects."""
    variation = compute_size_variation(statistics)
    # With a fixed camera, the main difficulty is fine-grained classification. In open scenes, such
    # a high class gain overfits, at the expense of localization.
    gain_per_class = np.interp(variation if pretrained else 0, (0.3, 0.5), (0.025, 0.5 / 80))
    return Recipe(
        optimizer="adamw",
        muon=True,
        lr=(1e-3 if pretrained else 3e-3) * math.sqrt(batch_size / 8),
        final_lr_fraction=0.02,
        head_lr_factor=5 if pretrained else 4,
        momentum=0.9,
        weight_decay=0.02,
        images_per_update=batch_size,
        ema_decay=0.99,
        ema_ramp_updates=200,
        norm_momentum=0.1,
        freeze_norm_from=0.8,
        frozen_layers=2 if pretrained else 0,
        repeat_rare=True,
        mosaic_until=0.85,
        augmentation=Augmentation(
            mosaic=choose_mosaic_probability(statistics, image_size / max(canvas_wh)),
            scale=min(max(variation, 0.25), 0.5),
            least_visible=0.25,
            fill=True,
            focus=0.8,
        ),
        loss=LossSettings(
            # lobj is a mean over cells, so its gain grows with their number.
            obj_gain=math.prod(canvas_wh) / 640**2 * (1.5 if pretrained else 0.6),
            cls_gain=min(float(gain_per_class) * class_count, 0.5),
            alpha_iou=0.5,
            sort_obj_iou=True,
            match_every_box=True,
            pool_levels=True,
        ),
    )


def choose_mosaic_probability(statistics: SizeStatistics, zoom: float) -> float:
    """Return the probability of a mosaic, which shows more objects but truncates large ones."""
    long_side = zoom * np.quantile(statistics.object_wh.max(1), 0.75)
    return round(float(np.interp(long_side, (0.4, 0.7), (1, 0.3))), 2)


def compute_size_variation(statistics: SizeStatistics) -> float:
    """Return the within-class standard deviation of the logarithm of the object size.

    It is high for animals at varying distances, and low for cells under a microscope, whose size
    indicates their class.
    """
    log_sides = np.log(statistics.object_wh.prod(1).clip(min=1e-12)) / 2
    classes = np.concatenate([sample.objects[1] for sample in statistics.samples])
    means = np.bincount(classes, log_sides) / np.bincount(classes).clip(min=1)
    return round(float((log_sides - means[classes]).std()), 2)
