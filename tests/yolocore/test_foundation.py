import numpy as np
import pytest

from yolocore.errors import InputError
from yolocore.few_shot.diversity import select_representatives
from yolocore.few_shot.views import choose_zoom, list_cores
from yolocore.foundation.cache import EmbeddingCache
from yolocore.foundation.weights import copy_missing


def test_the_cache_keeps_to_its_limit_and_recomputes_a_damaged_file(tmp_path):
    cache, calls = EmbeddingCache(tmp_path, limit_bytes=10_000), []

    def embed(value):
        def compute(pixels):
            calls.append(value)
            return {"grid": np.full(1000, value, np.float16)}

        return cache.get_or_compute("net", np.full((2, 2, 3), value, np.uint8), compute)["grid"][0]

    assert [embed(value) for value in (*range(20), 19)] == [*range(20), 19]
    assert calls == list(range(20))
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 10_000
    for path in tmp_path.iterdir():
        path.write_bytes(b"damaged")
    assert embed(19) == 19
    assert calls[-2:] == [19, 19]


def test_a_directory_without_the_weights_is_refused_by_name(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"another model")
    with pytest.raises(InputError, match="facebook/dinov2-small"):
        copy_missing(tmp_path, tmp_path / "weights")


def test_the_first_representatives_cover_every_scene_that_is_not_known():
    rng = np.random.default_rng(0)
    scenes = np.repeat(np.arange(5), [200, 40, 10, 5, 5])
    centers = rng.normal(size=(5, 32))
    vectors = centers[scenes] + rng.normal(0, 0.1, (len(scenes), 32))
    assert sorted(scenes[select_representatives(vectors, centers[[1]], 4)]) == [0, 2, 3, 4]


def test_small_examples_get_tiles_that_partition_the_image():
    assert choose_zoom(np.array([[0, 0, 0.1, 0.1]])) == 1
    cores = np.array(list_cores((4000, 3000), choose_zoom(np.array([[0, 0, 0.012, 0.012]]))))
    assert len(cores) == 9
    assert (cores[:, 2:] - cores[:, :2]).prod(1).sum() == pytest.approx(4000 * 3000)
