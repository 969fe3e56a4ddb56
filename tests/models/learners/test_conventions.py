import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from flawgate.models import HyperrectangleClassifier, NearestTemplateClassifier, Rules3Classifier


@parametrize_with_checks(
    [
        HyperrectangleClassifier(),
        HyperrectangleClassifier(form="paper"),
        HyperrectangleClassifier(scaling="both"),
        Rules3Classifier(),
        Rules3Classifier(min_conditions=2, otherwise="majority"),
        NearestTemplateClassifier(),
        NearestTemplateClassifier(per_class=5),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("names", [False, True])
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (HyperrectangleClassifier(), {"model__form": ["open", "paper"]}),
        (Rules3Classifier(), {"model__ranges": [3, 5], "model__otherwise": ["nearest", "unknown"]}),
        (NearestTemplateClassifier(), {"model__max_distance": [None, 0.1]}),
    ],
)
def test_a_search_over_a_pipeline_scores_unknown_as_wrong(estimator, grid, names):
    iris = load_iris()
    labels = iris.target_names[iris.target] if names else iris.target
    pipeline = Pipeline([("scale", StandardScaler()), ("model", estimator)])
    search = GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(iris.data, labels)
    assert search.best_score_ > 0.9
    assert search.cv_results_["mean_test_score"].min() < search.best_score_
