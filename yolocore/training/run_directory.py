"""A run's directory: its plan, label snapshot, curves, model and checkpoint."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from yolocore.data.sample import Sample
from yolocore.errors import InputError
from yolocore.files import write_atomically
from yolocore.language import tr
from yolocore.locations import Location
from yolocore.training.events import Step, Validation
from yolocore.training.locked_files import FallbackFile
from yolocore.training.settings import Plan
from yolocore.weights.model_file import (
    Model,
    Tensors,
    read_tensors,
    save_model,
    upgrade_card,
    write_tensors,
)


@dataclass(frozen=True)
class RunResult:
    """The scores of the run's saved model, which are None without validation."""

    map50: float | None = None
    map50_95: float | None = None
    seconds: float = 0
    complete: bool = False
    one_pass_map50_95: float | None = None  # where the scores above are of several passes
    scored_images: int | None = None  # once the run is complete


class _StoredSample(
    msgspec.Struct, gc=False, omit_defaults=True, rename={"directory_index": "folder"}
):
    directory_index: int
    name: str
    size_wh: tuple[int, int]
    xyxy: list[float]
    classes: list[int]
    crowd: list[bool]
    is_new: bool = False


class _Snapshot(msgspec.Struct, rename={"directories": "folders"}):
    directories: list[Location]
    train: list[_StoredSample]
    val: list[_StoredSample]
    unlabelled: list[_StoredSample] = []


@dataclass(frozen=True)
class RunDirectory:
    """Reads and writes the files of one run."""

    path: Path

    @property
    def model_path(self) -> Path:
        return self._get_file("model.safetensors").current_path

    @property
    def checkpoint_path(self) -> Path:
        return self._get_file("checkpoint.safetensors").current_path

    @property
    def plan_path(self) -> Path:
        return self.path / "plan.json"

    def get_curve_path[Point: (Step, Validation)](self, point_type: type[Point]) -> Path:
        return self._get_curve_file(point_type).current_path

    def create_run(
        self,
        plan: Plan,
        train: Sequence[Sample],
        val: Sequence[Sample],
        unlabelled: Sequence[Sample] = (),
    ) -> None:
        if self.plan_path.exists():
            raise InputError(
                tr("{path} already holds a run. Resume it, or use another folder.", path=self.path)
            )
        write_atomically(
            self.path / "labels.json", encode_samples(train, val, self.path, unlabelled)
        )
        write_atomically(self.plan_path, msgspec.json.format(msgspec.json.encode(plan)))

    def load_plan(self) -> Plan:
        return self._read_json("plan.json", Plan, _upgrade_plan)

    def load_samples(self) -> tuple[list[Sample], list[Sample]]:
        """Return the training and validation samples as they were when the run started."""
        return _restore_samples(self._read_json("labels.json", _Snapshot), self.path)[:2]

    def load_unlabelled(self) -> list[Sample]:
        return _restore_samples(self._read_json("labels.json", _Snapshot), self.path)[2]

    def get_pseudo_label_path(self, round_index: int) -> Path:
        return self.path / f"pseudo-labels-{round_index}.safetensors"

    def count_images(self) -> int:
        snapshot = self._read_json("labels.json", _Snapshot)
        return len(snapshot.train) + len(snapshot.val)

    def load_result(self) -> RunResult:
        file = self._get_file("result.json").current_path
        return self._read_json(file.name, RunResult) if file.exists() else RunResult()

    def save_result(self, result: RunResult) -> None:
        self._get_file("result.json").write_bytes(msgspec.json.encode(result))

    def save_model(self, model: Model) -> None:
        self._get_file("model.safetensors").write_with(lambda path: save_model(path, model))

    def save_checkpoint(self, tensors: Tensors, state: bytes) -> None:
        self._get_file("checkpoint.safetensors").write_with(
            lambda path: write_tensors(path, tensors, position=state.decode())
        )

    def load_checkpoint(self) -> tuple[Tensors, bytes]:
        tensors, metadata = read_tensors(self.checkpoint_path)
        return tensors, metadata["position"].encode()

    def remove_checkpoint(self) -> None:
        self._get_file("checkpoint.safetensors").remove_unlocked()

    def promote_fallbacks(self) -> list[FallbackFile]:
        """Move fallback files over their originals, and return the files that are still locked."""
        files = map(self._get_file, ("model.safetensors", "checkpoint.safetensors", "result.json"))
        return [
            file
            for file in (*files, self._get_curve_file(Step), self._get_curve_file(Validation))
            if not file.promote_fallback()
        ]

    def append_point(self, point: Step | Validation) -> None:
        header = ",".join(field.name for field in dataclasses.fields(point))
        row = ",".join(str(round(value, 7)) for value in vars(point).values())
        file = self._get_curve_file(type(point))  # type: ignore[type-var]
        file.append_bytes(f"{row}\r\n".encode(), f"{header}\r\n".encode())

    def load_curve[Point: (Step, Validation)](self, point_type: type[Point]) -> list[Point]:
        rows = (line.split(",") for line in self._read_complete_lines(point_type)[1:])
        return [point_type(int(step), *map(float, rest)) for step, *rest in rows]

    def truncate_curves(self, step: int) -> None:
        """Drop the points after `step`, which a crash or a rollback has undone."""
        for lines, file in (
            (self._read_complete_lines(Step), self._get_curve_file(Step)),
            (self._read_complete_lines(Validation), self._get_curve_file(Validation)),
        ):
            retained_lines = lines[:1] + [
                line for line in lines[1:] if int(line.partition(",")[0]) <= step
            ]
            file.write_bytes("".join(f"{line}\r\n" for line in retained_lines).encode())

    def _get_file(self, name: str) -> FallbackFile:
        return FallbackFile(self.path / name)

    def _get_curve_file[Point: (Step, Validation)](self, point_type: type[Point]) -> FallbackFile:
        return self._get_file(f"{point_type.__name__.lower()}s.csv")

    def _read_complete_lines[Point: (Step, Validation)](self, point_type: type[Point]) -> list[str]:
        file = self.get_curve_path(point_type)
        return file.read_text("utf-8").split("\n")[:-1] if file.exists() else []

    def _read_json[Content](
        self, name: str, content_type: type[Content], upgrade: Callable[[bytes], bytes] = bytes
    ) -> Content:
        try:
            return msgspec.json.decode(upgrade((self.path / name).read_bytes()), type=content_type)
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(
                tr(
                    "The run's file {path} cannot be read: {error}.",
                    path=self.path / name,
                    error=error,
                )
            ) from error


def _upgrade_plan(content: bytes) -> bytes:
    stored = msgspec.json.decode(content, type=dict[str, Any])
    card = msgspec.convert(stored.get("card"), dict[str, Any])
    return msgspec.json.encode(stored | {"card": upgrade_card(card)})


def encode_samples(
    train: Sequence[Sample], val: Sequence[Sample], base: Path, unlabelled: Sequence[Sample] = ()
) -> bytes:
    directories: dict[Path, int] = {}

    def to_stored_sample(sample: Sample) -> _StoredSample:
        directory_index = directories.setdefault(sample.path.parent, len(directories))
        boxes = (sample.xyxy.ravel().tolist(), sample.classes.tolist(), sample.crowd.tolist())
        return _StoredSample(
            directory_index, sample.path.name, sample.size_wh, *boxes, sample.is_new
        )

    splits = [
        [to_stored_sample(sample) for sample in samples] for samples in (train, val, unlabelled)
    ]
    snapshot = _Snapshot(
        [Location.from_directory(directory_index, base) for directory_index in directories], *splits
    )
    return msgspec.json.encode(snapshot)


def decode_samples(content: bytes, base: Path) -> tuple[list[Sample], list[Sample]]:
    return _restore_samples(msgspec.json.decode(content, type=_Snapshot), base)[:2]


def _restore_samples(
    snapshot: _Snapshot, base: Path
) -> tuple[list[Sample], list[Sample], list[Sample]]:
    splits = snapshot.train, snapshot.val, snapshot.unlabelled
    marker_files = {image.directory_index: image.name for images in splits for image in images}
    directories = [
        location.resolve_path(base, marker_files[index])
        for index, location in enumerate(snapshot.directories)
    ]
    train, val, unlabelled = (
        [
            dataclasses.replace(
                Sample.of(
                    directories[image.directory_index] / image.name,
                    image.xyxy,
                    image.classes,
                    image.crowd,
                    image.size_wh,
                ),
                is_new=image.is_new,
            )
            for image in images
        ]
        for images in splits
    )
    return train, val, unlabelled
