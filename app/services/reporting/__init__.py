"""Output sinks: images, video, tables, label files and reports."""
