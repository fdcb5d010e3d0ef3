"""The rules that derive a training plan from a dataset and the user's options."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from yolocore.class_names import match_names
from yolocore.data.anchors import fit_anchors
from yolocore.data.sample import Sample
from yolocore.data.tiling import tile_pool, tile_samples
from yolocore.devices import Device
from yolocore.errors import InputError
from yolocore.language import tr
from yolocore.loss.settings import LossSettings
from yolocore.model.spec import MAX_IMAGE_SIZE, SCALES, SizeName
from yolocore.training.input_size import (
    SizeStatistics,
    choose_canvas,
    choose_image_size,
    choose_tile_size,
    compute_crops_per_image,
    enlarge_for_tiny_objects,
    get_fixed_image_size,
    should_tile,
)
from yolocore.training.recipes import make_default_recipe, make_stock_recipe
from yolocore.training.rounds import choose_pool_size, choose_round_ends
from yolocore.training.settings import Effort, Plan, TrainOptions
from yolocore.weights.model_file import ModelCard

_EFFORT_FACTORS: dict[Effort, float] = {"quick": 0.3, "balanced": 1, "best": 3}
_CPU_TILE_IMAGE_SIZE = 320
_MIN_BALANCED_IMAGES = 4000
_POOL_WEIGHT = 0.5  # of an unlabelled image, in the length of a run
_MIN_RUN_IMAGES = 2400  # with fewer, similar classes are not yet separated
_CROPS_PER_NEW_IMAGE, _MIN_INCREMENTAL_IMAGES = 75, 1200


def make_plan(
    samples: Sequence[Sample],
    classes: Sequence[str],
    options: TrainOptions,
    initial_card: ModelCard | None,
    device: Device,
    images_per_sample: float = 1,
    unlabelled: Sequence[Sample] = (),
) -> Plan:
    """Plan a run from the boxes alone. `initial_card` describes `options.weights`.

    A forecast may pass a subset as `samples`, each of which represents `images_per_sample` images.
    """
    _validate_inputs(samples, classes, options)
    on_gpu = device.kind != "cpu"
    base_card = initial_card or ModelCard(options.network, options.size, tuple(classes))
    statistics = SizeStatistics.from_samples(samples)
    fixed_size = get_fixed_image_size(options, initial_card)
    image_size = fixed_size or choose_image_size(statistics, options.effort, on_gpu)
    source_size, tile_size = int(np.median([max(sample.size_wh) for sample in samples])), None
    if should_tile(statistics, image_size, options):
        if options.image_size is None and not on_gpu:
            image_size = _CPU_TILE_IMAGE_SIZE
        tile_size = choose_tile_size(statistics, image_size)
        samples = tile_samples(samples, tile_size, options.seed)
        statistics = SizeStatistics.from_samples(samples)
    unenlarged_size = image_size  # enlarging does not lengthen the run
    if not fixed_size and not tile_size:
        image_size = enlarge_for_tiny_objects(
            statistics, image_size, options.effort, options.cache_megabytes / images_per_sample
        )

    is_stock = options.preset == "stock"
    batch_size = options.batch or choose_batch_size(
        samples, len(classes), base_card.size, image_size, device, is_stock
    )
    if is_stock:
        canvas_wh = (image_size, image_size)
        recipe = make_stock_recipe(len(samples), len(classes), image_size, batch_size)
    else:
        canvas_wh = choose_canvas(statistics, image_size, crop=not on_gpu)
        recipe = make_default_recipe(
            statistics, len(classes), image_size, canvas_wh, batch_size, initial_card is not None
        )
    crops_per_sample = compute_crops_per_image(statistics, unenlarged_size, canvas_wh)
    epoch_images = max(1, round(len(samples) * images_per_sample * crops_per_sample))
    total_images = (
        None
        if options.minutes
        else compute_total_images(epoch_images, options, initial_card is not None, crops_per_sample)
    )
    pool_size, round_ends = len(tile_pool(unlabelled, tile_size, options.seed)), Plan.round_ends
    if pool_size := choose_pool_size(
        round(len(samples) * images_per_sample), pool_size, options, on_gpu
    ):
        is_pretrained, quick_options = initial_card is not None, replace(options, effort="quick")
        supervised_images = compute_total_images(
            epoch_images, quick_options, is_pretrained, crops_per_sample
        )
        if total_images and not options.epochs:
            mixed_images = epoch_images + round(_POOL_WEIGHT * pool_size * crops_per_sample)
            total_images = supervised_images + compute_total_images(
                mixed_images, options, is_pretrained, crops_per_sample
            )
        round_ends = choose_round_ends(supervised_images, total_images)
    new_count = sum(sample.is_new for sample in samples)
    # A GPU finishes in seconds anyway, and its larger batches would leave too few steps.
    if new_count and total_images and not (options.epochs or on_gpu):
        incremental_images = (
            max(_MIN_INCREMENTAL_IMAGES, _CROPS_PER_NEW_IMAGE * new_count) * crops_per_sample
        )
        total_images = min(total_images, round(incremental_images))
    recipe = msgspec.structs.replace(recipe, loss=_apply_loss_overrides(recipe.loss, options.loss))

    card = replace(
        base_card.with_calibration(None),
        classes=tuple(classes),
        image_size=image_size,
        anchors=fit_anchors(
            statistics.object_wh * image_size, base_card.anchors, recipe.loss.anchor_ratio_limit
        ),
        tile_size=tile_size,
        source_size=source_size,
        interim_map50=None,
        intensity=options.intensity,
        box_voting=True,
    )
    class_matches = match_names(classes, base_card.classes)
    return Plan(
        card=card,
        recipe=recipe,
        canvas_wh=canvas_wh,
        batch=batch_size,
        epoch_images=epoch_images,
        total_images=total_images,
        total_seconds=options.minutes * 60 if options.minutes else None,
        device=options.device,
        float32=options.float32,
        seed=options.seed,
        cache_megabytes=options.cache_megabytes,
        crops_per_image=crops_per_sample,
        catches_up=bool(new_count and total_images),
        started_from=options.weights.name if options.weights else None,
        round_ends=round_ends,
        pool_size=pool_size,
        unmatched_classes=tuple(
            name for index, name in enumerate(classes) if index not in class_matches
        ),
    )


def choose_batch_size(
    samples: Sequence[Sample],
    class_count: int,
    size: SizeName,
    image_size: int,
    device: Device,
    is_stock: bool,
) -> int:
    """Return the batch size. Small ones are more sample-efficient, but a GPU needs large ones."""
    if device.kind == "cpu":
        return 16 if is_stock else 8
    batch_size = 32 if len(samples) > 4000 and not is_stock else 16
    scale, max_box_count = SCALES[size], max(len(sample.classes) for sample in samples)
    feature_bytes = 1200 * image_size**2 * scale.width * (0.7 + scale.depth)
    candidate_count = 4 * max_box_count * 27 * 2  # a mosaic of the densest images, padded
    bytes_per_image = (
        feature_bytes * (2 if device.precision == "float32" else 1)
        + candidate_count * (40 + class_count) * 16
    )
    while batch_size > 1 and batch_size * bytes_per_image > 0.6 * (
        device.get_free_bytes() or math.inf
    ):
        batch_size //= 2
    return batch_size * int(os.environ.get("WORLD_SIZE", 1))


def compute_total_images(
    epoch_images: int, options: TrainOptions, pretrained: bool, crops_per_sample: float = 1
) -> int:
    """Return the length, in images, of an untimed run whose epoch has `epoch_images`."""
    if options.epochs or options.preset == "stock":
        return (options.epochs or 100) * epoch_images
    # Learning depends on the step count: ten images need hundreds of epochs, and 20,000 need few.
    epochs = float(np.clip(1400 / math.sqrt(epoch_images), 8, 50))
    balanced_images = max(_MIN_BALANCED_IMAGES * crops_per_sample, epochs * epoch_images)
    total_images = max(_MIN_RUN_IMAGES, balanced_images * _EFFORT_FACTORS[options.effort])
    return round(total_images * (1 if pretrained else 1.5))


def _apply_loss_overrides(loss: LossSettings, overrides: dict[str, object]) -> LossSettings:
    settings = msgspec.to_builtins(loss)
    if unknown_names := overrides.keys() - settings.keys():
        raise InputError(
            tr(
                "The loss has no option {name}. It has: {names}.",
                name=min(unknown_names),
                names=", ".join(settings),
            )
        )
    try:
        return msgspec.convert(settings | overrides, LossSettings)
    except msgspec.ValidationError as error:
        raise InputError(tr("A loss option has a wrong value: {error}.", error=error)) from error


def _validate_inputs(
    samples: Sequence[Sample], classes: Sequence[str], options: TrainOptions
) -> None:
    if not any(len(sample.classes) and not sample.crowd.all() for sample in samples):
        raise InputError(tr("There are no boxes to learn from. Label some images first."))
    class_indices = np.concatenate([sample.classes for sample in samples])
    if invalid := class_indices[(class_indices < 0) | (class_indices >= len(classes))].tolist():
        raise InputError(
            tr(
                "Class indices must be between 0 and {max_index}, got {index}.",
                max_index=len(classes) - 1,
                index=invalid[0],
            )
        )
    if options.image_size is not None and not 64 <= options.image_size <= MAX_IMAGE_SIZE:
        raise InputError(
            tr(
                "The image size must be between 64 and {max_image_size}, got {image_size}.",
                max_image_size=MAX_IMAGE_SIZE,
                image_size=options.image_size,
            )
        )
