"""The project that a model belongs to, and the predictor that a project counts with."""

from dataclasses import replace
from pathlib import Path

from app.services.inference.predictors import ModelChoice, NullPredictor, PredictorChoice
from app.services.project.model_in_use import get_model_in_use
from app.services.project.projects import Project, is_project, open_project
from app.services.system.paths import to_absolute_path
from yolocore.errors import InputError
from yolocore.inference.predictor import PredictorInfo
from yolocore.language import tr


def open_project_of(path: Path) -> Project | None:
    """Open, for reading, the project that `path` is, or that holds it as a run's model."""
    directories = (to_absolute_path(path), *to_absolute_path(path).parents[2:3])
    return next((open_project(d, edit=False) for d in directories if is_project(d)), None)


def choose_predictor(project: Project, choice: ModelChoice) -> PredictorChoice:
    """Return `choice` with the project's model in use, or without one the labels alone."""
    model = get_model_in_use(project)
    return replace(choice, path=model) if model else create_null_predictor(project)


def create_null_predictor(project: Project) -> NullPredictor:
    names = tuple(label_class.name for label_class in project.store.get_classes())
    if not names:
        raise InputError(tr("The project has no model and no labels yet."))
    return NullPredictor(PredictorInfo(names, intensity=project.store.get_intensity()))
