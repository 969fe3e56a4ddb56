"""Readers of plates and barcodes: host code over one inspector, which runs in the golden model or on a board."""
