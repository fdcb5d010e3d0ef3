"""Target assignment, CIoU and the three loss terms."""
