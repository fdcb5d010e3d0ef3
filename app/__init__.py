"""Boxwright: label, train and detect."""

VERSION = "0.3.0"
