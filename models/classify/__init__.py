"""Stages from a vector of features to a decision."""
