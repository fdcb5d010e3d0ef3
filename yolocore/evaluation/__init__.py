"""Evaluation by the rules of the COCO benchmark."""
