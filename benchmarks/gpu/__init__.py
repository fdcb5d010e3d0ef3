"""The GPU check: tests, training, detection and a profile, compared with stock YOLOv5."""
