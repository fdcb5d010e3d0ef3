"""Inference: from an image to its detections."""
