"""The keys that released versions stored in a run, which resuming it requires."""

import json
from pathlib import Path

from tests.support.synthetic_images import SHAPES
from tests.yolocore.training.runs import SHORT_OPTIONS, filter_events
from yolocore.training.events import Step
from yolocore.training.run_directory import RunDirectory
from yolocore.training.trainer import train
from yolocore.weights.model_file import read_tensors

RELEASED = RunDirectory(Path(__file__).parents[2] / "compatibility/format_1/runs/run-1")


def test_a_released_plan_keeps_its_learning_rates():
    stored, plan = json.loads(RELEASED.plan_path.read_bytes()), RELEASED.load_plan()
    recipe = plan.recipe
    assert [recipe.lr, recipe.final_lr_fraction, recipe.head_lr_factor] == [
        stored["recipe"][key] for key in ("rate", "final_rate_share", "head_rate_factor")
    ]
    assert plan.card.zero_shot_map50 == stored["card"]["familiarity"]


def test_a_checkpoint_has_the_released_keys(shapes, tmp_path):
    events = []

    def should_stop():
        return bool(filter_events(events, Step))

    train(*shapes, SHAPES, tmp_path, SHORT_OPTIONS, on_event=events.append, should_stop=should_stop)
    tensors, metadata = read_tensors(RunDirectory(tmp_path).checkpoint_path)
    assert tensors.keys() >= {
        "network.head.convs.0.bias",
        "average.head.convs.0.bias",
        "loss.balance",
        "muon.momentum0",
        "optimizer.0.exp_avg",
    }
    assert json.loads(metadata["position"]).keys() >= {"batch", "step", "images", "best_map50_95"}
