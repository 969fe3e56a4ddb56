"""Circuits that carry requests and results over a byte pipe."""
