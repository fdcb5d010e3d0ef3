"""A range is shown only for images like the validation images, and large images are tiled."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from app.cli.main import run_command
from tests.support.synthetic_images import draw_shapes
from yolocore.weights.model_file import load_model, save_model


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return draw_shapes(tmp_path_factory.mktemp("unseen"), 24, seed=7)


@pytest.fixture
def detect(shapes_model, tmp_path):
    def run_detect(images, model=shapes_model):
        source, output = tmp_path / "images", tmp_path / "out"
        source.mkdir()
        for index, image in enumerate(images):
            image.save(source / f"{index}.png")
        assert run_command(["detect", str(model), str(source), "--out", str(output)]) == 0
        summary = json.loads((output / "summary.json").read_text())
        return summary["totals"], " ".join(summary["notes"]), (output / "report.html").read_text()

    return run_detect


def load_images(samples):
    return [Image.open(sample.path) for sample in samples]


def count_objects(samples):
    return np.bincount(np.concatenate([sample.classes for sample in samples]))


def test_ordinary_images_get_a_range_that_holds_and_is_not_exact(detect, samples):
    totals, _, _ = detect(load_images(samples))
    pairs = zip(totals.values(), count_objects(samples), strict=True)
    ranged = [(total, expected) for total, expected in pairs if total["high"]]
    assert ranged
    for total, expected in ranged:
        assert total["low"] <= expected <= total["high"]
        assert total["high"] > total["count"]


@pytest.mark.parametrize(
    ("transform", "reason"),
    [
        (lambda image: ImageEnhance.Brightness(image).enhance(0.1), "darker"),
        (lambda image: image.filter(ImageFilter.GaussianBlur(4)), "less sharp"),
        (lambda image: image.reduce(4), "fewer pixels"),
        (lambda image: Image.new("RGB", (320, 240), "gray"), "more pixels"),
    ],
)
def test_different_images_get_a_reason_and_no_range(detect, samples, transform, reason):
    totals, notes, report = detect(map(transform, load_images(samples[:10])))
    assert all(total["high"] is None for total in totals.values())
    assert reason in notes
    assert reason in report
    assert "Check a sample" in notes
    assert "exact" not in report


def test_a_mosaic_counts_as_the_sum_of_its_parts(detect, samples):
    arrays = list(map(np.asarray, load_images(samples * 2)))
    mosaic = np.vstack([np.hstack(arrays[row * 8 :][:8]) for row in range(6)])
    totals, notes, _ = detect([Image.fromarray(mosaic)])
    count = sum(total["count"] for total in totals.values())
    assert count == pytest.approx(2 * count_objects(samples).sum(), rel=0.05)
    assert "counted in tiles" in notes


def test_an_enlarged_image_is_not_tiled(detect, samples):
    enlarged = [image.resize((1024, 768)) for image in load_images(samples[:8])]
    totals, notes, _ = detect(enlarged)
    count = sum(total["count"] for total in totals.values())
    assert count == pytest.approx(count_objects(samples[:8]).sum(), abs=1)
    assert "tiles" not in notes


def test_a_report_gives_no_percentage_from_two_images(detect, samples, shapes_model, tmp_path):
    model, path = load_model(shapes_model), tmp_path / "model.safetensors"
    card = model.card.with_calibration(replace(model.card.calibration, images=2))
    save_model(path, replace(model, card=card))
    _, _, report = detect(load_images(samples[:2]), path)
    assert "Too few validation images (2)" in report
    assert "% of the objects" not in report
