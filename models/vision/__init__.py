"""Stages from pixels to measures."""
