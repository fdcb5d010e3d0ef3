"""The description of a detection job that runs without a window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.domain.datasets import Problem
from app.domain.measurement import MeasureSettings, ReportOptions, TimeSettings
from app.domain.progress import Progress
from app.domain.results import DetectionFilter, ImageResult
from app.services.inference.predictors import PredictorChoice
from app.services.reporting.sinks import SinkOptions
from yolocore.inference.predictor import PredictorInfo
from yolocore.weights.calibration import MIN_CONFIDENCE


@dataclass(frozen=True)
class DetectionJob:
    choice: PredictorChoice
    model_name: str
    create_filter: Callable[[PredictorInfo], DetectionFilter]
    progress: Progress
    on_result: Callable[[ImageResult, Sequence[str]], object]  # with the class names
    on_message: Callable[[str], object]
    output_directory: Path | None = None
    files: SinkOptions = SinkOptions()  # noqa: RUF009 - it is immutable
    sort: bool = False
    min_confidence: float = MIN_CONFIDENCE
    measure: MeasureSettings = field(default_factory=MeasureSettings)
    time: TimeSettings = field(default_factory=TimeSettings)
    report_options: ReportOptions = field(default_factory=ReportOptions)
    device: str = "auto"  # for outlines

    def report_skipped(self, problem: Problem) -> None:
        self.on_message(f"Skipped: {problem}")
