"""Classifiers that scikit-learn lacks. They know nothing of hardware."""
