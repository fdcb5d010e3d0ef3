"""Display names and colors of image states and splits."""

from app.domain.labels import ImageState, Split
from app.ui.common.theme import get_theme
from yolocore.language import tr


def get_state_names() -> dict[ImageState, str]:
    return {
        ImageState.UNLABELLED: tr("Unlabelled"),
        ImageState.UNFINISHED: tr("Unfinished"),
        ImageState.LABELLED: tr("Labelled"),
        ImageState.EXCLUDED: tr("Excluded"),
    }


def get_split_names() -> dict[Split, str]:
    return {Split.TRAIN: tr("Training"), Split.VAL: tr("Validation"), Split.TEST: tr("Test")}


def get_state_color(state: ImageState) -> str:
    colors = get_theme()
    return {
        ImageState.UNLABELLED: colors.strong_line,
        ImageState.UNFINISHED: colors.warning,
        ImageState.LABELLED: colors.success,
        ImageState.EXCLUDED: colors.text,
    }[state]
