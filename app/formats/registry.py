"""All label formats. If two label equally many images, the earlier one is read."""

from app.formats import (
    coco,
    createml,
    cvat,
    dota,
    huggingface,
    keras,
    kitti,
    label_studio,
    labelme,
    mot,
    ndjson,
    supervisely,
    via,
    visdrone,
    voc,
    wider,
    yolo,
)
from app.formats.common.format import LabelFormat
from app.formats.table import csv_format

FORMATS: dict[str, LabelFormat] = {
    label_format.name: label_format
    for label_format in (
        *(coco.FORMAT, cvat.FORMAT, voc.FORMAT, labelme.FORMAT, createml.FORMAT),
        *(label_studio.FORMAT, via.FORMAT, supervisely.FORMAT, ndjson.FORMAT, huggingface.FORMAT),
        *(yolo.FORMAT, kitti.FORMAT, dota.FORMAT, visdrone.FORMAT, mot.FORMAT, keras.FORMAT),
        *(wider.FORMAT, csv_format.FORMAT, voc.ROBOFLOW_FORMAT),
    )
}
