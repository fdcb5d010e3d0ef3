"""The two YOLOv5 networks. `spec` holds their constants and imports no torch."""
