"""Tables of boxes: CSV and other delimited text, with any header or none."""
