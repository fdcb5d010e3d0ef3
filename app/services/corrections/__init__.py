"""A person's boxes in a count: project labels, and corrections of other images."""
