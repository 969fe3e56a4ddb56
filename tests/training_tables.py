"""Synthetic tables, and training on them."""

import numpy as np
import pandas as pd

from flawgate.models.training import procedure
from flawgate.models.training.demands import demanding
from flawgate.models.training.examples import Examples
from flawgate.models.training.options import Options, Room
from flawgate.models.training.tables import table_features


def draw_table(counts=None, columns=6, shift=6.0, seed=0):
    """Normal columns c0, c1...; the class after the first with the place k is moved along column k - 1."""
    counts = counts or {"good": 120, "dent": 40}
    labels = np.repeat(list(counts), list(counts.values()))
    values = np.random.default_rng(seed).normal(size=(len(labels), columns))
    for column, label in enumerate(list(counts)[1:]):
        values[labels == label, column] += shift
    return pd.DataFrame(values, columns=[f"c{column}" for column in range(columns)]), labels


def train_table(table, labels, groups=None, room=None, guards=(), links=(), **options):
    features = demanding(table_features(table).linking(links), guards)
    examples = Examples.of(features.source.words(table), list(np.asarray(labels).tolist()), groups)
    return procedure.train(features, examples, Options(**{"jobs": 1, "folds": 3, **options}), room or Room())


def read_columns(inspector, machine=0):
    """The names of the columns that a machine reads."""
    coding = inspector.decision.machines[machine].source
    return {inspector.source.word_names[place] for place in coding.picks}
