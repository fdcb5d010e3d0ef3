"""Read frames from videos, cameras and streams, write video, and draw on images."""
