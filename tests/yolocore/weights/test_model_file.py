from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch

from tests.support.servers import make_static_handler, run_http_server
from yolocore.class_names import match_names
from yolocore.errors import InputError, Stopped
from yolocore.weights import published
from yolocore.weights.model_file import load_model, save_model
from yolocore.weights.transfer import adapt_network, build_network


def test_model_file_round_trip(published_model, tmp_path):
    card = replace(published_model.card, tile_size=400, intensity=(10, 4000), confidence=0.4)
    save_model(tmp_path / "模型.safetensors", replace(published_model, card=card))
    loaded = load_model(tmp_path / "模型.safetensors")
    assert loaded.card == card
    assert all(
        np.array_equal(loaded.tensors[name], array)
        for name, array in published_model.tensors.items()
    )


@pytest.mark.parametrize(
    ("metadata", "message"), [({"boxwright_format": "2"}, "newer"), ({}, "not a Boxwright model")]
)
def test_other_safetensors_files_are_refused(tmp_path, metadata, message):
    safetensors.numpy.save_file({"a": np.ones(1)}, tmp_path / "other.safetensors", metadata or None)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "other.safetensors")


def test_layers_that_do_not_fit_are_refused(published_model):
    with pytest.raises(InputError, match="not those of YOLOv5 v7 s"):
        build_network(replace(published_model, card=replace(published_model.card, size="s")))


def test_classes_match_by_name():
    assert match_names(["Dog", "cat", "Cat", "e\u0301 x", "new"], ["cat", "dog", "é  x"]) == {
        0: 1,
        1: 0,
        3: 2,
    }


def test_the_head_keeps_its_box_rows_and_the_given_class_rows(published_model):
    source = build_network(published_model).head.convs[0].weight.view(3, 85, -1)
    adapted = (
        adapt_network(published_model, ["weld", "dog"], {1: 16}).head.convs[0].weight.view(3, 7, -1)
    )
    reinitialized = (
        adapt_network(published_model, ["weld", "dog"]).head.convs[0].weight.view(3, 7, -1)
    )
    assert torch.equal(adapted[:, [0, 1, 2, 3, 4, 6]], source[:, [0, 1, 2, 3, 4, 21]])
    assert not torch.equal(adapted[:, 5], source[:, 5])
    assert not torch.equal(reinitialized[:, :5], source[:, :5])


def test_a_single_class_scores_by_objectness_alone(published_model):
    for conv in adapt_network(published_model, ["person"], {0: 0}).head.convs:
        assert conv.bias.view(3, 6)[:, 5].sigmoid().min() > 0.999


def test_a_download_reports_progress_and_is_checked(published_weights, tmp_path):
    content, reports = published_weights.read_bytes(), []
    with run_http_server(make_static_handler(content)) as address:
        path = published.download_file(
            "n", tmp_path, lambda *report: reports.append(report), address
        )
    assert path.read_bytes() == content
    assert len(reports) > 1
    assert reports[-1] == (len(content), len(content))


def test_a_failed_or_stopped_download_leaves_nothing(tmp_path, unused_port):
    def raise_stopped(*_):
        raise Stopped

    with run_http_server(make_static_handler(b"a login page")) as address:
        with pytest.raises(InputError, match="SHA-256"):
            published.download_file("n", tmp_path, base_url=address)
        with pytest.raises(Stopped):
            published.download_file("n", tmp_path, raise_stopped, address)
    with pytest.raises(InputError, match="could not be downloaded"):
        published.download_file("n", tmp_path, base_url=f"http://127.0.0.1:{unused_port}")
    assert not list(tmp_path.iterdir())
