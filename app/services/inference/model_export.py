"""Saving a model as a standalone file, and exporting it as ONNX."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from app.services.inference.predictors import validate_image_size
from yolocore.errors import InputError
from yolocore.files import replace_atomically
from yolocore.language import tr
from yolocore.weights.calibration import ONE_PASS
from yolocore.weights.model_file import ModelCard, load_model


def save_model_as(path: Path, destination: Path) -> None:
    """Copy the model at `path` to `destination`. A model file needs no other file."""
    with replace_atomically(destination) as temporary_path:
        shutil.copyfile(path, temporary_path)


@dataclass(frozen=True)
class ModelExport:
    largest_difference: float  # from the source model, relative to each value's size
    notes: list[str]


def export_model(
    path: Path, destination: Path, image_size: int | None = None, dynamic: bool = False
) -> ModelExport:
    if destination.suffix.lower() != ".onnx":
        raise InputError(tr("{out} should end in .onnx.", out=destination))
    model = load_model(path)
    from yolocore.inference.onnx_export import export_onnx

    difference = export_onnx(model, destination, validate_image_size(image_size), dynamic)
    notes = _describe_differences(model.card)
    if dynamic:
        notes.append(
            tr("OpenCV 4 cannot load a model of dynamic size. Export a fixed size for it.")
        )
    return ModelExport(difference, notes)


def _describe_differences(card: ModelCard) -> list[str]:
    """Return a note for each step of Boxwright's detection that the ONNX graph lacks."""
    notes = []
    if card.to_one_pass().calibration:
        notes.append(
            tr("Each class has its own threshold: use `class_confidences` in the file's metadata.")
        )
    if card.passes != ONE_PASS:
        notes.append(
            tr(
                "It makes one pass over an image, like `detect --fast`. Boxwright combines "
                "{count} by default, so counts can differ.",
                count=len(card.passes),
            )
        )
    if card.tile_size:
        notes.append(
            tr(
                "It expects tiles of {size} px: cut pictures so before running it.",
                size=card.tile_size,
            )
        )
    if card.intensity:
        low, high = card.intensity
        notes.append(
            tr("It expects deep images scaled from {low:g}–{high:g} to 0–1.", low=low, high=high)
        )
    return notes
