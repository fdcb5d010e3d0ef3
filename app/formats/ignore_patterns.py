"""Patterns of files that occur in datasets and contain no labels."""

import re

_IGNORED_SUFFIXES = """
    .md .rst .pdf .doc .docx .ppt .pptx .html .htm .bib .cff .url .lnk .log .cache .bak .tmp .lock
    .md5 .sha1 .sha256 .dvc .ini .cfg .toml .pbtxt .config .ttf .otf
    .py .pyc .ipynb .sh .bat .ps1 .m .r .c .cpp .h .js .css .exe .dll .so
    .pt .pth .weights .onnx .safetensors .tflite .pb .ckpt .engine .mlmodel
    .xmp .aae .thm .tfw .jgw .pgw .prj .ovr .wav .mp3 .m4a .pcd
"""
IGNORED_SUFFIXES = frozenset(_IGNORED_SUFFIXES.split())
# These may contain labels for any image, in a format that is not parsed.
_OPAQUE_SUFFIXES = """
    .mat .xlsx .xls .ods .parquet .arrow .feather .record .tfrecord .tfrecords .pkl .pickle .npy
    .npz .h5 .hdf5 .db .sqlite .rec .shp .gpkg .zip .7z .rar .tar .gz .tgz .bz2 .xz
"""
OPAQUE_SUFFIXES = frozenset(_OPAQUE_SUFFIXES.split())
_IGNORED_NAME = re.compile(
    r"(read[ _-]?me|licen[cs]e|copying|copyright|notice|citation|changelog|authors)([._ -].*)?"
    r"|requirements.*\.txt|dockerfile|makefile|thumbs\.db|ehthumbs\.db|project\.sqlite.*"
    r"|sample_submission.*|dataset[-_](meta|metadata|infos?|dict)\.json|hyp\..*|.*\.aux\.xml|.*~|~\$.*|events\.out\..*",
    re.IGNORECASE,
)
_SENSOR_DIRECTORIES = frozenset({"calib", "velodyne", "planes", "oxts"})  # of KITTI
_PREDICTION_DIRECTORY = re.compile(
    r"(pred|preds|predict\w*|detection[-_ ]results?|inference\w*|det|exp\d*)", re.IGNORECASE
)


def is_ignored_file(directory_name: str, name: str, suffix: str) -> bool:
    return (
        suffix in IGNORED_SUFFIXES
        or directory_name in _SENSOR_DIRECTORIES
        or bool(_IGNORED_NAME.fullmatch(name))
    )


def is_prediction_directory(directory_name: str) -> bool:
    return bool(_PREDICTION_DIRECTORY.fullmatch(directory_name))
