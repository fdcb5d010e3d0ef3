"""YOLOv5 on plain torch: networks, loss, training, detection and scoring."""
