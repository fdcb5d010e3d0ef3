from dataclasses import replace
from pathlib import Path

import pytest

from yolocore.data.sample import Sample
from yolocore.devices import Device, choose_cuda_precision, find_device
from yolocore.errors import InputError
from yolocore.model.spec import DEFAULT_ANCHORS
from yolocore.training.planner import make_plan
from yolocore.training.settings import TrainOptions
from yolocore.weights.model_file import ModelCard

CPU = Device("cpu", "CPU", "float32")
PUBLISHED = ModelCard("v7", "n", ("person", "a"))


class FakeGpu(Device):
    def get_free_bytes(self):
        return self.memory_bytes


def plan_dataset(
    count=100, size=(640, 480), box=(80, 80), boxes=1, start=PUBLISHED, device=CPU, **options
):
    samples = [Sample.of("a.jpg", [(0, 0, *box)] * boxes, [0] * boxes, size_wh=size)] * count
    return make_plan(samples, ["a", "b"], TrainOptions(**options), start, device)


def test_ten_images_get_enough_steps_and_many_get_few_epochs():
    assert plan_dataset(10).total_images / plan_dataset(10).batch >= 400
    assert plan_dataset(20, effort="quick").total_images == 2400
    assert plan_dataset(20_000).total_images / 20_000 <= 10
    quick, balanced, best = (
        plan_dataset(effort=effort).total_images for effort in ("quick", "balanced", "best")
    )
    assert quick < balanced < best < plan_dataset(effort="best", start=None).total_images


@pytest.mark.parametrize(("new", "images"), [(0, 6000), (4, 1200), (20, 1500), (300, 6000)])
def test_incremental_run_length_scales_with_the_new_images(new, images):
    old = Sample.of(Path("a.jpg"), [(0, 0, 80, 80)], [0], size_wh=(640, 480))
    samples = [old] * (400 - new) + [replace(old, is_new=True)] * new
    plan = make_plan(samples, ["a", "b"], TrainOptions(effort="quick"), PUBLISHED, CPU)
    assert plan.total_images == images


def test_image_size_follows_the_boxes():
    sizes = [plan_dataset(box=(side, side)).card.image_size for side in (80, 20, 17, 14, 8)]
    assert sizes == [448, 576, 640, 800, 960]
    assert (
        plan_dataset(box=(25, 25), effort="best").card.image_size
        > plan_dataset(box=(25, 25)).card.image_size
    )
    assert plan_dataset(size=(200, 200)).card.image_size == 320
    assert plan_dataset(size=(400, 300)).card.image_size == 416
    assert plan_dataset(image_size=300).card.image_size == 320


def test_tiny_objects_upscale_an_image_by_half_at_most_and_on_any_device():
    gpu = FakeGpu("cuda:0", "GPU", "float16", 2**34)
    for device in (CPU, gpu):
        assert plan_dataset(size=(400, 300), box=(4, 4), device=device).card.image_size == 576
        assert plan_dataset(box=(8, 8), device=device).card.image_size == 960


def test_tiny_objects_do_not_change_a_fixed_image_size():
    foreign_card = replace(PUBLISHED, image_size=640, foreign=True)
    for options in ({"image_size": 640}, {"preset": "stock"}, {"start": foreign_card}):
        assert plan_dataset(box=(8, 8), **options).card.image_size == 640


def test_images_are_enlarged_only_as_far_as_the_cache_holds_them():
    sizes = [plan_dataset(count, box=(8, 8)).card.image_size for count in (800, 1100, 5000)]
    assert sizes == [960, 800, 640]
    assert plan_dataset(5000, box=(8, 8), cache_megabytes=16_000).card.image_size == 960


def test_images_are_not_enlarged_where_their_large_objects_would_need_larger_crops():
    def plan_image_size(large):
        boxes = [(0, 0, 8, 8), (0, 0, large, large)] * 5
        samples = [Sample.of("a.jpg", boxes, [0] * 10, size_wh=(640, 480))]
        return make_plan(samples, ["a"], TrainOptions(), PUBLISHED, CPU).card.image_size

    assert [plan_image_size(large) for large in (100, 150, 300)] == [960, 800, 640]


def test_a_part_of_the_samples_forecasts_the_plan_of_all():
    part = [Sample.of("a.jpg", [(0, 0, 8, 8)], [0], size_wh=(640, 480))] * 100
    forecast = make_plan(part, ["a", "b"], TrainOptions(), PUBLISHED, CPU, images_per_sample=11)
    assert forecast == plan_dataset(1100, box=(8, 8))


def test_on_a_gpu_the_canvas_has_the_images_shape():
    gpu = FakeGpu("cuda:0", "GPU", "float16", 2**34)
    assert plan_dataset(device=gpu).canvas_wh == (640, 480)
    assert plan_dataset(size=(1080, 1920), box=(300, 300), device=gpu).canvas_wh == (352, 640)


def test_on_a_cpu_the_canvas_is_a_crop_that_holds_the_large_objects():
    assert plan_dataset().canvas_wh == plan_dataset(box=(8, 8)).canvas_wh == (256, 256)
    assert plan_dataset(box=(500, 8)).canvas_wh == (448, 256)
    assert plan_dataset(box=(600, 450)).canvas_wh == (448, 352)


def test_high_size_variation_gives_more_scaling_and_a_lower_class_gain():
    def plan_scale_and_gain(classes):
        boxes = [(0, 0, 20, 20), (0, 0, 200, 200)]
        samples = [Sample.of("a.jpg", boxes, classes, size_wh=(640, 480))]
        recipe = make_plan(samples, ["a", "b"], TrainOptions(), PUBLISHED, CPU).recipe
        return recipe.augmentation.scale, recipe.loss.cls_gain

    assert plan_scale_and_gain([0, 0]) == (0.5, 0.0125)
    assert plan_scale_and_gain([0, 1]) == (0.25, 0.05)


def test_tiny_objects_take_more_crops_but_no_more_than_cover_the_image():
    assert [plan_dataset(box=(side, side)).epoch_images for side in (80, 14, 7)] == [100, 301, 469]
    assert plan_dataset(box=(7, 7), preset="stock").epoch_images == 100
    assert plan_dataset(box=(7, 7), epochs=2).total_images == 2 * 469
    shortest = [plan_dataset(10, box=(side, side)).total_images for side in (80, 7)]
    assert shortest == [4000, 18_750]


def test_tiny_objects_in_large_images_train_on_tiles():
    card = plan_dataset(3, size=(4000, 3000), box=(17, 17)).card
    assert 12 <= 17 * card.image_size / card.tile_size <= 17
    assert plan_dataset(3, size=(4000, 3000), box=(17, 17), image_size=320).card.tile_size
    assert plan_dataset(3, size=(4000, 3000), box=(17, 17), tiles=False).card.tile_size is None
    assert plan_dataset(3, size=(4000, 3000), box=(200, 200)).card.tile_size is None
    assert plan_dataset(box=(6, 6)).card.tile_size is None


def test_large_objects_lower_the_mosaic_probability():
    small, large = (plan_dataset(box=box).recipe.augmentation for box in ((80, 80), (500, 400)))
    assert small.mosaic == 1
    assert large.mosaic == 0.3


def test_thin_boxes_get_refitted_anchors():
    plan = plan_dataset(box=(500, 8))
    assert plan.card.anchors != DEFAULT_ANCHORS
    assert plan.recipe.loss.match_every_box


def test_foreign_weights_keep_their_image_size_and_foreign_flag():
    plan = plan_dataset(start=replace(PUBLISHED, size="s", image_size=416, foreign=True))
    assert plan.card.size == "s"
    assert plan.card.image_size == 416
    assert plan.card.foreign
    assert plan.unmatched_classes == ("b",)


def test_the_stock_preset():
    plan = plan_dataset(preset="stock", image_size=320)
    recipe = plan.recipe
    assert plan.total_images == 10_000
    assert plan.batch == 16
    assert plan.canvas_wh == (320, 320)
    assert recipe.optimizer == "sgd"
    assert recipe.lr == 0.01
    assert recipe.warmup_images == 1600
    assert recipe.frozen_layers == 0
    assert recipe.loss.box_gain == 0.05
    assert recipe.loss.obj_gain == 0.25
    assert recipe.loss.cls_gain == 0.0125


def test_gpu_batch_size_depends_on_memory_and_the_densest_image():
    def plan_batch_size(gigabytes, **options):
        return plan_dataset(
            4, device=FakeGpu("cuda:0", "GPU", "float16", gigabytes * 2**30), **options
        ).batch

    assert plan_batch_size(24) == 16
    assert plan_batch_size(2, boxes=2000) < plan_batch_size(2)
    assert plan_batch_size(4, start=replace(PUBLISHED, size="x")) <= 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boxes": 0}, "no boxes"),
        ({"image_size": 10**5}, "between 64 and 4096, got 100000"),
        ({"loss": {"gain": 1}}, "no option gain"),
        ({"loss": {"gr": "high"}}, "wrong value"),
        ({"loss": {"gr": 2}}, "wrong value"),
    ],
)
def test_invalid_inputs_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        plan_dataset(**options)


def test_gpus_known_for_nan_use_float32():
    gpus = [("NVIDIA GeForce GTX 1660 Ti", 7), ("GTX 1080", 6), ("RTX 2060", 7), ("RTX 4070", 8)]
    assert [choose_cuda_precision(*gpu) for gpu in gpus] == [
        "float32",
        "float32",
        "float16",
        "bfloat16",
    ]


@pytest.mark.parametrize("requested", ["cuda:99", "tpu"])
def test_a_missing_device_is_refused_and_not_replaced(requested):
    with pytest.raises(InputError):
        find_device(requested)
