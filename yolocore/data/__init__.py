"""Loading of labelled image files as augmented batches, without torch."""
