from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support import synthetic_images
from yolocore.data.anchors import compute_matched_fraction, fit_anchors
from yolocore.data.augmentation_limits import collect_crops, limit_augmentation
from yolocore.data.batches import BatchStream, oversample_new_images, oversample_rare_classes
from yolocore.data.cache import ImageCache, UnreadableError
from yolocore.data.sample import Sample
from yolocore.data.settings import Augmentation
from yolocore.data.tiling import tile_samples
from yolocore.errors import InputError
from yolocore.model.spec import DEFAULT_ANCHORS

NO_COLOR = Augmentation(hue=0, saturation=0, value=0, least_visible=0)


@pytest.fixture(scope="module")
def white_box(tmp_path_factory):
    image = Image.new("RGB", (300, 200))
    image.paste("white", (30, 50, 150, 120))
    image.save(path := tmp_path_factory.mktemp("box") / "box.png")
    return Sample.of(path, [(30, 50, 150, 120)], [0])


@given(st.integers(0, 10**6), st.booleans())
def test_boxes_match_the_augmented_image(white_box, seed, fill):
    stream = BatchStream([white_box], ImageCache([white_box], 128, 2**20), (128, 96), seed)
    for image, labels in stream.render_batch(
        0, 2, replace(NO_COLOR, mosaic=0.5, fill=fill, focus=0.5)
    ).to_labelled_images():
        inner, outer = np.zeros((2, 96, 128), bool)
        for x1, y1, x2, y2 in labels.xyxy.round().astype(int):
            inner[y1 + 1 : max(0, y2 - 1), x1 + 1 : max(0, x2 - 1)] = True
            outer[max(0, y1 - 1) : y2 + 1, max(0, x1 - 1) : x2 + 1] = True
        is_bright = image[..., 0] > 160
        assert is_bright[inner].all()
        assert not is_bright[~outer].any()


def test_a_focused_mosaic_has_an_object_in_every_quadrant(white_box):
    tiny_box = replace(white_box, xyxy=np.array([[140.0, 90, 150, 100]]))
    stream = BatchStream([tiny_box], ImageCache([tiny_box], 128, 2**20), (128, 96), seed=0)

    def count_objects(focus):
        augmentation = replace(NO_COLOR, fill=True, shift=0, focus=focus)
        return len(stream.render_batch(0, 50, augmentation).targets) / 50

    assert count_objects(focus=1) == 4
    assert count_objects(focus=0) < 3


def test_a_focused_crop_shows_an_object(white_box):
    tiny_box = replace(white_box, xyxy=np.array([[20.0, 20, 30, 30]]))
    stream = BatchStream([tiny_box], ImageCache([tiny_box], 300, 2**20), (64, 64), seed=0)

    def count_objects(focus):
        augmentation = replace(NO_COLOR, mosaic=0, scale=0, shift=0, fill=True, focus=focus)
        return len(stream.render_batch(0, 50, augmentation).targets) / 50

    assert count_objects(focus=1) == 1
    assert count_objects(focus=0) < 0.2


def test_a_batch_depends_only_on_its_index(shapes):
    def make_stream():
        return BatchStream(shapes[0], ImageCache(shapes[0], 64, 2**20), (64, 64), seed=3)

    full = make_stream().render_batch(20, 8, Augmentation())
    part = make_stream().render_batch(24, 4, Augmentation())
    assert np.array_equal(full.images[4:], part.images)


def test_crowds_are_not_trained_on(white_box):
    crowd = replace(white_box, crowd=np.array([True]))
    assert not len(
        BatchStream([crowd], ImageCache([crowd], 64, 0), (64, 64), 0)
        .render_batch(0, 4, NO_COLOR)
        .targets
    )


def test_the_cache_respects_its_limit_and_returns_every_image(shapes):
    cache = ImageCache(shapes[0], 64, limit_bytes=30_000)
    assert {cache.get_image(sample).shape for sample in shapes[0]} == {(48, 64, 3)}
    assert cache.used_bytes == 3 * 48 * 64 * 3


def test_one_unreadable_file_is_skipped_and_many_raise(shapes, tmp_path):
    missing = [
        replace(sample, path=tmp_path / f"gone{index}.jpg")
        for index, sample in enumerate(shapes[1])
    ]
    cache = ImageCache([*shapes[0], *missing], 64, 2**20)
    stream = BatchStream([missing[0], shapes[0][0]], cache, (64, 64), 0)
    layouts, _ = stream.load_sources(0, 4, NO_COLOR)
    assert {placement.sample for layout in layouts for placement in layout.placements} == {
        shapes[0][0]
    }
    assert list(cache.unreadable) == [missing[0].path]
    with pytest.raises(InputError, match="Too many images"):
        list(cache.iter_readable(missing))


def test_a_resized_file_is_unreadable(white_box):
    stale = replace(white_box, size_wh=(200, 300))
    cache = ImageCache([stale], 64, 2**20)
    with pytest.raises(InputError, match="another size"):
        BatchStream([stale], cache, (64, 64), 0).render_batch(0, 2, NO_COLOR)


def test_tiles_of_a_resized_file_are_unreadable(white_box):
    tiles = tile_samples([replace(white_box, size_wh=(200, 150))], 64, seed=0)
    cache = ImageCache(tiles, 64, 2**20)
    with pytest.raises(UnreadableError):
        cache.get_image(tiles[0])
    assert "another size" in cache.unreadable[white_box.path]


def test_every_object_is_complete_in_some_tile(tmp_path):
    sample = synthetic_images.draw_dataset(
        tmp_path,
        1,
        [synthetic_images.bind_color(synthetic_images.draw_square, "white")],
        (1000, 700),
        (17, 17),
        (4, 4),
    )[0]
    tiles = tile_samples([sample], 128, seed=0)
    cache = ImageCache(tiles, 128, 2**24)
    full = {tuple(xyxy + tile.region[:2] * 2) for tile in tiles for xyxy in tile.xyxy}
    assert full >= set(map(tuple, sample.xyxy))
    assert any(not len(tile.xyxy) for tile in tiles)
    for tile in tiles:
        for x1, y1, x2, y2 in tile.xyxy.astype(int):
            assert cache.get_image(tile)[y1:y2, x1:x2].mean() > 220


def test_anchors_are_refitted_only_where_they_fail():
    usual, thin = np.full((50, 2), 40.0), np.array([(250.0, 4.0), (200, 3)] * 25)
    assert fit_anchors(usual, DEFAULT_ANCHORS, 4) == DEFAULT_ANCHORS
    mixed = np.vstack([usual, thin])
    assert compute_matched_fraction(mixed, DEFAULT_ANCHORS, 4) == 0.5
    assert compute_matched_fraction(mixed, fit_anchors(mixed, DEFAULT_ANCHORS, 4), 4) == 1


def test_rare_classes_are_oversampled(white_box):
    rare = replace(white_box, classes=np.array([1]))
    order = oversample_rare_classes([white_box] * 80 + [rare] * 2)
    assert order.count(white_box) == 80
    assert order.count(rare) == 4


@pytest.mark.parametrize(
    ("count", "expected_count"), [(0, 0), (1, 20), (20, 380), (100, 300), (400, 400)]
)
def test_new_images_are_oversampled_to_at_most_half(white_box, count, expected_count):
    new = replace(white_box, is_new=True)
    order = oversample_new_images([white_box] * (400 - count) + [new] * count)
    assert order.count(white_box) == 400 - count
    assert order.count(new) == expected_count


def test_the_tiles_of_a_new_image_are_new(white_box):
    assert {tile.is_new for tile in tile_samples([replace(white_box, is_new=True)], 96, 0)} == {
        True
    }


def compute_limits(directory, painters):
    samples = synthetic_images.draw_dataset(directory, 20, painters)
    return limit_augmentation(
        Augmentation(), collect_crops(samples, ImageCache(samples, 128, 2**24)), ["a", "b"]
    )


def test_classes_that_mirror_each_other_are_not_flipped(tmp_path):
    assert (
        compute_limits(
            tmp_path,
            [
                synthetic_images.make_arrow_painter("left"),
                synthetic_images.make_arrow_painter("right"),
            ],
        ).flip
        == 0
    )
    assert limit_augmentation(Augmentation(), {}, ["Left hand", "右手"]).flip == 0


def test_a_class_that_faces_both_ways_keeps_all_augmentation(tmp_path):
    def draw_arrow(draw, box, color):
        synthetic_images.make_arrow_painter("left" if box[0] % 2 else "right")(draw, box, color)

    assert compute_limits(tmp_path, [draw_arrow, synthetic_images.draw_disc]) == Augmentation()


@pytest.mark.parametrize(
    ("first", "second", "channel", "gap"),
    [
        ((150, 150, 150), (190, 190, 190), "value", 190 / 150),
        ((220, 60, 60), (220, 110, 110), "saturation", 160 / 110),
    ],
)
def test_color_jitter_preserves_shade_differences_between_classes(
    tmp_path, first, second, channel, gap
):
    jitter = getattr(
        compute_limits(
            tmp_path,
            [
                synthetic_images.bind_color(synthetic_images.draw_disc, first),
                synthetic_images.bind_color(synthetic_images.draw_disc, second),
            ],
        ),
        channel,
    )
    assert 1 < (1 + jitter) / (1 - jitter) < gap
