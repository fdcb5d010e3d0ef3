"""Parsing of split names in directory and file names."""

import functools
import re
from collections.abc import Iterable

from app.domain.labels import Split

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate"), Split.VAL),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}
# Roboflow treats a directory as training data unless its name contains "valid" or "test".
SPLIT_DIRECTORIES = {Split.TRAIN: "train", Split.VAL: "valid", Split.TEST: "test"}
# Words that describe the type of a directory's files and do not identify the directory.
_KIND_WORDS = """
    image images img imgs jpegimages jpeg jpg jpgs png pngs photo photos picture pictures pics
    frames label labels lbl annotation annotations annot annots anno annos ann anns labeltxt xml
    xmls txt txts json jsons csv gt groundtruth ground truth bbox bboxes bbx box boxes bounding
    instances obj data dataset set files format split yolo darknet voc pascal coco kitti createml
    oidv dev
"""
KIND_WORDS = frozenset(_KIND_WORDS.split())


def split_words(name: str) -> list[str]:
    """Return the runs of letters and of digits in `name`, case-folded."""
    return re.findall(r"[^\W\d_]+|\d+", name.casefold())


def parse_split(name: str, siblings: Iterable[str] = ()) -> Split | None:
    """Return the split that `name` denotes: train2017 and obj_train_data, not "train station".

    Any other word is allowed only if one of `siblings` has it with another split, as birds_val does
    for birds_train.
    """
    split, other_words, is_numbered = _parse_name(name)
    is_exact = not other_words and not is_numbered
    return split if split and (is_exact or has_counterpart(name, siblings)) else None


def has_counterpart(name: str, siblings: Iterable[str]) -> bool:
    """Return whether one of `siblings` equals `name` except for its split."""
    split, other_words, _ = _parse_name(name)
    return any(
        sibling_split not in (None, split) and words == other_words
        for sibling_split, words, _ in map(_parse_name, siblings)
    )


@functools.lru_cache(4096)
def _parse_name(name: str) -> tuple[Split | None, tuple[str, ...], bool]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=train)|(?<=test))(?=set|data|im)", " ", name)
    words = [word for word in split_words(re.sub(r"^oidv\d", "", spaced)) if word not in KIND_WORDS]
    splits = [SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS]
    return (
        splits[0] if len(splits) == 1 else None,
        tuple(word for word in words if word not in SPLIT_WORDS and not word.isdecimal()),
        any(word.isdecimal() and not re.fullmatch(r"20\d\d", word) for word in words),
    )
