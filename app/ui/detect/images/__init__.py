"""Detecting and counting in images."""
