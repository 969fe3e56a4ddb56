"""Circuits from pixels to measures."""
