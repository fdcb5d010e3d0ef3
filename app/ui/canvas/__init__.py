"""The canvas, its tools and its editor, which Label and Detect share."""
