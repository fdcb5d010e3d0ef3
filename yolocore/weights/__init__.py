"""Model files: Boxwright's format, stock YOLOv5's, and the published downloads."""
