import numpy as np
from sklearn.datasets import load_wine
from sklearn.neighbors import KNeighborsClassifier

from flawgate.models import NearestTemplateClassifier

X, Y = load_wine(return_X_y=True)


def test_it_answers_as_the_nearest_neighbour_does():
    ours, theirs = NearestTemplateClassifier().fit(X[::2], Y[::2]), KNeighborsClassifier(1).fit(X[::2], Y[::2])
    assert np.array_equal(ours.predict(X), theirs.predict(X))


def test_a_limit_keeps_real_examples():
    model = NearestTemplateClassifier(per_class=4).fit(X, Y)
    assert np.bincount(model.template_classes_).tolist() == [4, 4, 4]
    assert set(map(tuple, model.templates_)) <= set(map(tuple, X))


def test_it_learns_from_good_parts_alone():
    model = NearestTemplateClassifier(max_distance=25).fit([[0, 0], [10, 0]], ["good", "good"])
    assert model.predict([[3, 4], [3, 4.1], [12, 0]]).tolist() == ["good", "unknown", "good"]
