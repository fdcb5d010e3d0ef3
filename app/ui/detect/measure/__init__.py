"""The Measure tab of a batch of images: sizes, regions, groups and events."""
