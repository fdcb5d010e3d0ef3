"""Import and export of datasets in other tools' formats."""
