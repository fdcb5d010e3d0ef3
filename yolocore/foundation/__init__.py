"""The pretrained foundation models, DINOv2 and SAM 2.1, and the cache of their embeddings."""
