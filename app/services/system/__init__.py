"""The local system: its directories, devices and published weights."""
