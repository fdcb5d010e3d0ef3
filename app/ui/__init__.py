"""The graphical interface, with one package for each page."""
