"""Labelling a clip by tracks: a box that is drawn once is propagated from frame to frame."""
