"""Learning from few labels: finding by example, pseudo-labelling, and choosing what to label."""
