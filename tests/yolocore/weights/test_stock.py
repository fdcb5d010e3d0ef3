import os
import pickle
import zipfile
from pathlib import PureWindowsPath

import numpy as np
import pytest
import torch

from yolocore.errors import InputError
from yolocore.model.spec import DEFAULT_ANCHORS
from yolocore.weights.model_file import load_model


def rewrite_archive(source, target, edit_pickle):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, edit_pickle(old.read(name)) if name.endswith("data.pkl") else old.read(name)
            )
    return target


def add_entries(content, entries):
    """Add `entries` to the pickled dictionary `content`, as in an unstripped checkpoint."""
    fragments = (pickle.dumps(item, 2)[2:-1] for pair in entries.items() for item in pair)
    return content[:-1] + b"(" + b"".join(fragments) + b"u."


def test_the_published_file(published_model):
    card = published_model.card
    assert card.network == "v7"
    assert card.size == "n"
    assert card.image_size == 640
    assert not card.foreign
    assert len(card.classes) == 80
    assert card.classes[0] == "person"
    assert card.anchors == DEFAULT_ANCHORS


def test_a_users_unstripped_file_from_windows(published_weights, published_model, tmp_path):
    def edit_pickle(content):
        content = content.replace(b"models.yolo\nModel\n", b"yolov5.models.yolo\nDetectionModel\n")
        options = {"imgsz": 416, "save_dir": PureWindowsPath("C:/runs")}
        return add_entries(
            content, {"opt": options, "best_fitness": np.array([0.5]), "fitness": np.float64(0.4)}
        )

    model = load_model(rewrite_archive(published_weights, tmp_path / "best.pt", edit_pickle))
    assert model.card.image_size == 416
    assert model.card.foreign
    assert all(
        np.array_equal(model.tensors[name], array)
        for name, array in published_model.tensors.items()
    )


def test_ema_weights_take_precedence(published_weights, tmp_path):
    # The key's text is shared with the model's own attribute, so only the outer use may change.
    def rename_outer_key(content):
        head, key, rest = content.partition(b"X\x05\x00\x00\x00model")
        memo, rest = rest[:2], rest[2:]
        renamed = (
            head
            + key
            + memo
            + b"0X\x03\x00\x00\x00ema"
            + rest.replace(b"X\x03\x00\x00\x00ema", b"X\x03\x00\x00\x00old")
        )
        return add_entries(renamed, {"model": 7})

    assert (
        load_model(
            rewrite_archive(published_weights, tmp_path / "last.pt", rename_outer_key)
        ).card.size
        == "n"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"models.yolo\nModel", b"ultralytics.nn.tasks\nDetectionModel", "YOLOv8"),
        (b"models.common\nSPPF", b"models.common\nSPP", "before release 6.0"),
        (b"models.yolo\nDetect", b"models.yolo\nSegment", "segmentation"),
        (b"activation\nSiLU", b"activation\nLeakyReLU", "changed layers.*LeakyReLU"),
    ],
)
def test_unsupported_models_are_identified(published_weights, tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_model(
            rewrite_archive(
                published_weights, tmp_path / "other.pt", lambda content: content.replace(old, new)
            )
        )


def test_a_p6_model_is_identified(published_weights, tmp_path):
    def edit_pickle(content):
        assert content.count(b"K\x03K\x03K\x02\x87") == 1  # the shape of the head's anchors
        return content.replace(b"K\x03K\x03K\x02\x87", b"K\x04K\x03K\x02\x87")

    with pytest.raises(InputError, match="P6"):
        load_model(rewrite_archive(published_weights, tmp_path / "p6.pt", edit_pickle))


def test_truncated_legacy_and_non_model_files_are_rejected(published_weights, tmp_path):
    (tmp_path / "cut.pt").write_bytes(published_weights.read_bytes()[:2_000_000])
    torch.save({"model": 1}, tmp_path / "old.pt", _use_new_zipfile_serialization=False)
    torch.save({"weight": torch.ones(2)}, tmp_path / "bare.pt")
    (tmp_path / "page.pt").write_text("<html>Not found</html>")
    for name, message in (
        ("cut", "cut off"),
        ("old", "before YOLOv5 6.0"),
        ("bare", "without a YOLOv5 model"),
        ("page", "not a model"),
    ):
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / f"{name}.pt")


def test_no_code_is_run(tmp_path):
    class MkdirPayload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": MkdirPayload()}, tmp_path / "bad.pt")
    with pytest.raises(InputError, match=r"mkdir.*could run code"):
        load_model(tmp_path / "bad.pt")
    assert not (tmp_path / "ran").exists()
