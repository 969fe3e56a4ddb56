import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from fresh_inputs import assert_faithful, compiled
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier

from flawgate.models import FlawgateError, HyperrectangleClassifier, NearestTemplateClassifier, Rules3Classifier

pytestmark = pytest.mark.filterwarnings("ignore")
NUMBERS = ["bore width", "mass", "turns"]
TREES = [
    DecisionTreeClassifier(random_state=0),
    RandomForestClassifier(5, random_state=0),
    HistGradientBoostingClassifier(max_iter=8),
    XGBClassifier(n_estimators=8, n_jobs=1),
    LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1),
]
MACHINES = [TREES[0], LogisticRegression(), SVC(), NearestTemplateClassifier(per_class=9), HyperrectangleClassifier()]


def parts(count, seed, gaps=0.0, alloys=("brass", "steel", "zinc", "tin")):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "bore width": rng.normal(20, 0.1, count),
            "alloy": rng.choice(alloys, count),
            "mass": rng.normal(900, 50, count),
            "turns": rng.integers(5, 10, count),
            "line": rng.choice([3, 7, 11], count),
        }
    )
    wear = (table["bore width"] - 20) * 10 + (table.mass - 900) / 50 + table.alloy.isin(["steel", "tin"]) * 2
    labels = wear + (table.turns - 7) / 2 - (table.line == 7) + rng.normal(size=count) / 2 > 0.5
    for name in "bore width", "alloy", "mass":
        table[name] = table[name].mask(rng.random(count) < gaps)
    return table, labels.to_numpy(int)


TABLE, LABELS = parts(300, 0)
GAPPY, _ = parts(300, 0, gaps=0.15)
FRESH, _ = parts(1500, 1)
STRANGE, _ = parts(1500, 1, gaps=0.2, alloys=("brass", "steel", "zinc", "tin", "lead"))


def named(estimator):
    return type(estimator).__name__


@pytest.mark.parametrize("model", [*MACHINES, TREES[4]], ids=named)
@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3, drop="first"),
        make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2),
    ],
    ids=["one-hot", "infrequent", "imputed", "ordinal"],
)
def test_a_mixed_table_with_gaps_and_new_categories(encoder, model):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer((numbers, NUMBERS), (clone(encoder), ["alloy", "line"]), sparse_threshold=0)
    estimator = make_pipeline(columns, clone(model)).fit(GAPPY, LABELS)
    inspector = compiled(estimator, GAPPY)
    rows = STRANGE.assign(turns=STRANGE.turns.mask(STRANGE.index % 7 == 0), line=STRANGE.line.replace(3, 4))
    assert_faithful(estimator, inspector, rows, scores=model not in (TREES[4], MACHINES[3]))


@pytest.mark.parametrize("model", TREES, ids=named)
@pytest.mark.parametrize("table", [TABLE, GAPPY], ids=["fitted without gaps", "fitted with gaps"])
def test_a_model_that_handles_missing_values_keeps_doing_so(model, table):
    estimator = clone(model).fit(table[NUMBERS], np.where(table.mass.isna(), 1, LABELS))
    rows = STRANGE[NUMBERS].assign(turns=STRANGE.turns.mask(STRANGE.index % 7 == 0))
    assert_faithful(estimator, compiled(estimator, table), rows)


@pytest.mark.parametrize("model", [SVC(), LogisticRegression(), GradientBoostingClassifier(n_estimators=9)], ids=named)
def test_any_other_refuses_a_missing_value(model):
    inspector = compiled(make_pipeline(StandardScaler(), model).fit(TABLE[NUMBERS], LABELS), TABLE)
    with pytest.raises(FlawgateError, match='part 1: column "mass": the value is missing'):
        inspector.predict(TABLE.assign(mass=np.nan))


def test_an_encoder_that_refuses_a_new_category_keeps_doing_so():
    estimator = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(TABLE[["alloy"]], LABELS)
    with pytest.raises(FlawgateError, match='column "alloy": "lead" is not a value'):
        compiled(estimator, TABLE).predict(TABLE.assign(alloy="lead"))


@pytest.mark.parametrize("model", [TREES[2], clone(TREES[3]).set_params(enable_categorical=True), TREES[4]], ids=named)
def test_a_boosters_own_categories(model):
    table, rows = (each.astype({"alloy": "category", "line": "category"}) for each in (GAPPY, parts(999, 1, 0.2)[0]))
    estimator = clone(model).fit(table, LABELS)
    inspector = compiled(estimator, table)
    assert "alloy" in inspector.source.word_names
    assert_faithful(estimator, inspector, rows)


def test_rules_keep_their_nominal_attributes():
    estimator = Rules3Classifier(nominal=["line"]).fit(TABLE, LABELS)
    assert_faithful(estimator, compiled(estimator, TABLE), FRESH.replace("tin", "lead"), changes=0)


def test_xgboost_takes_the_zeros_of_a_sparse_matrix_as_missing():
    estimator = make_pipeline(OneHotEncoder(), clone(TREES[3])).fit(TABLE[["alloy", "line"]], LABELS)
    assert_faithful(estimator, compiled(estimator, TABLE), FRESH[["alloy", "line"]], scores=False)
    columns = make_column_transformer((OneHotEncoder(), ["alloy"]), ("passthrough", ["mass"]), sparse_threshold=1)
    with pytest.raises(FlawgateError, match=r'"mass" reaches XGBoost in a sparse matrix.*sparse_threshold=0'):
        compiled(make_pipeline(columns, clone(TREES[3])).fit(TABLE, LABELS), TABLE)


def test_early_stopping_leaves_out_the_later_rounds():
    held = [(FRESH[NUMBERS][:50], parts(1500, 1)[1][:50])]
    estimator = XGBClassifier(early_stopping_rounds=5, n_jobs=1).fit(
        TABLE[NUMBERS], LABELS, eval_set=held, verbose=False
    )
    assert estimator.best_iteration + 1 < estimator.get_booster().num_boosted_rounds()
    assert_faithful(estimator, compiled(estimator, TABLE), FRESH[NUMBERS])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "lightgbm forest"])
def test_a_native_booster(library, classes):
    rows, labels, probes = TABLE[NUMBERS], (LABELS + (TABLE.line == 3)) % classes, FRESH[NUMBERS]
    if library == "xgboost":
        booster = xgboost.train({"objective": "multi:softprob", "num_class": classes}, xgboost.DMatrix(rows, labels), 4)
        shares = booster.predict(xgboost.DMatrix(probes))
    else:
        forest = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6} if "forest" in library else {}
        options = {"objective": "multiclass", "num_class": classes, "verbose": -1, **forest}
        booster = lightgbm.train(options, lightgbm.Dataset(rows, labels), 4)
        shares = booster.predict(probes)
    names = np.array(["a", "b", "c"][:classes])
    assert np.mean(compiled(booster, TABLE, labels=names).predict(FRESH) != names[shares.argmax(axis=1)]) < 0.002


@pytest.mark.parametrize("model", MACHINES[:3], ids=named)
def test_selectors_unions_and_searches(model):
    steps = make_union(MinMaxScaler(clip=True), make_pipeline(StandardScaler(), SelectKBest(k=1)))
    pipeline = make_pipeline("passthrough", VarianceThreshold(), steps, FunctionTransformer(), clone(model))
    estimator = GridSearchCV(pipeline.set_output(transform="pandas"), {"variancethreshold__threshold": [0, 1]}, cv=2)
    estimator.fit(TABLE[NUMBERS], LABELS)
    rows = FRESH[NUMBERS].assign(turns=FRESH.turns * 2 - 7, mass=FRESH.mass * 2 - 900)
    assert_faithful(estimator, compiled(estimator, TABLE), rows)


@pytest.mark.parametrize("positive", ["good", "worn"])
@pytest.mark.parametrize(
    ("model", "response", "level"),
    [
        (LogisticRegression(), "auto", 0.2),
        (SVC(), "auto", 0.4),
        (SVC(probability=True, random_state=0), "predict_proba", 0.8),
        (RandomForestClassifier(10, random_state=0), "auto", 0.3),
        (DecisionTreeClassifier(min_samples_leaf=10), "auto", 1.0),
        (AdaBoostClassifier(n_estimators=9), "auto", 0.4),
        (GradientBoostingClassifier(loss="exponential", n_estimators=9), "auto", 0.7),
        (GradientBoostingClassifier(n_estimators=9), "decision_function", -0.5),
        (LGBMClassifier(n_estimators=9, sigmoid=2, verbose=-1), "auto", 0.3),
    ],
    ids=lambda each: each if isinstance(each, str | float) else named(each),
)
def test_a_fixed_threshold(model, response, level, positive):
    rows = TABLE[NUMBERS]
    pipeline = make_pipeline(StandardScaler(), clone(model)).fit(rows, np.array(["worn", "good"])[LABELS])
    estimator = FixedThresholdClassifier(
        FrozenEstimator(pipeline), threshold=level, pos_label=positive, response_method=response
    )
    assert np.mean(estimator.predict(FRESH[NUMBERS]) != pipeline.predict(FRESH[NUMBERS])) > 0.02
    assert_faithful(estimator, compiled(estimator, rows), FRESH[NUMBERS], scores=False)


@pytest.mark.parametrize("model", [LogisticRegression(), TREES[3]], ids=named)
def test_a_tuned_threshold(model):
    estimator = TunedThresholdClassifierCV(make_pipeline(StandardScaler(), model), scoring="f1", cv=2, thresholds=20)
    estimator.fit(TABLE[NUMBERS], LABELS)
    assert_faithful(estimator, compiled(estimator, TABLE), FRESH[NUMBERS], scores=False)


@pytest.mark.parametrize("model", MACHINES[:3], ids=named)
def test_a_value_imputed_beyond_a_scalers_clipping(model):
    steps = MinMaxScaler(clip=True), SimpleImputer(strategy="constant", fill_value=-2)
    estimator = make_pipeline(*steps, clone(model)).fit(GAPPY[NUMBERS], LABELS)
    rows = STRANGE[NUMBERS].assign(mass=STRANGE.mass - 150, turns=STRANGE.turns.mask(STRANGE.index % 5 == 0) - 3)
    assert_faithful(estimator, compiled(estimator, GAPPY), rows)


def test_recursive_elimination_as_the_classifier():
    estimator = RFE(LogisticRegression(), n_features_to_select=2).fit(TABLE[NUMBERS], LABELS)
    assert_faithful(estimator, compiled(estimator, TABLE), FRESH[NUMBERS])


def test_templates_of_whole_numbers_keep_their_exact_ties():
    estimator = NearestTemplateClassifier().fit(TABLE[["turns", "line"]][:9], LABELS[:9])
    inspector, rows = compiled(estimator, TABLE), FRESH[["turns", "line"]]
    assert (estimator.decision_function(rows) == 0).any()
    assert np.array_equal(inspector.decision_function(rows), estimator.decision_function(rows))


def test_columns_are_matched_by_name():
    estimator = DecisionTreeClassifier().fit(TABLE[NUMBERS], LABELS)
    inspector = compiled(estimator, TABLE.iloc[:, ::-1].convert_dtypes())
    assert inspector.feature_names == tuple(NUMBERS)
    assert np.array_equal(inspector.predict(FRESH.iloc[:, ::-1]), estimator.predict(FRESH[NUMBERS]))
    with pytest.raises(FlawgateError, match='needs a column "mass"'):
        compiled(estimator, TABLE.drop(columns="mass"))


@pytest.mark.parametrize("model", [*MACHINES, TREES[1]], ids=named)
@pytest.mark.parametrize("names", [["OK", "worn"], ["bent", "pass"], ["bent", "good", "worn"]], ids=str)
def test_with_a_good_class_a_higher_score_is_more_flawed(model, names):
    labels = np.array(names)[(LABELS + (len(names) - 2) * (TABLE.turns == 9)).to_numpy()]
    estimator = make_pipeline(StandardScaler(), clone(model)).fit(TABLE[NUMBERS], labels)
    inspector = compiled(estimator, TABLE)
    found = pd.DataFrame(inspector.inspect(FRESH))
    passed = found.label == inspector.good
    assert inspector.good in ("OK", "pass", "good")
    assert found.score[passed].max() <= found.score[~passed].min()
    assert_faithful(estimator, inspector, FRESH[NUMBERS], scores=isinstance(model, LogisticRegression))


def test_an_outlier_detectors_inliers_are_good():
    inspector = compiled(make_pipeline(StandardScaler(), OneClassSVM(nu=0.1)).fit(TABLE[NUMBERS]), TABLE)
    assert inspector.good == 1 and inspector.inspect(TABLE.assign(mass=0))[0].score > 0


@pytest.mark.parametrize("model", MACHINES, ids=named)
def test_a_guard_is_added_only_when_asked_for(model):
    columns = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(handle_unknown="ignore"), ["alloy"]))
    estimator = make_pipeline(columns, clone(model)).fit(TABLE, LABELS)
    plain, guarded = compiled(estimator, TABLE, good=1), compiled(estimator, TABLE, good=1, guard=True)
    good = TABLE[plain.predict(TABLE) == 1]
    assert guarded.inspect(good) == plain.inspect(good)
    for odd in good.assign(mass=1400), good.assign(turns=12), good.assign(alloy="lead"):
        assert {each.reason for each in plain.inspect(odd)} == {None}
        assert {(each.label, each.reason) for each in guarded.inspect(odd)} == {("reject", "unknown")}


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (KNeighborsClassifier(), "KNeighborsClassifier cannot be compiled. These can: .*SVC"),
        (DecisionTreeRegressor(), "DecisionTreeRegressor cannot be compiled"),
        (SVC(kernel="poly"), "kernel 'poly' cannot be compiled"),
        (SVC(break_ties=True), "break_ties"),
        (SVC(gamma=1e12), 'column "mass" would need more than 30 bits'),
        (make_pipeline(PCA(), SVC()), "the step PCA cannot be compiled. These can: StandardScaler"),
        (make_pipeline(FunctionTransformer(np.log), SVC()), "FunctionTransformer holds code"),
        (make_pipeline(SimpleImputer(missing_values=5), SVC()), "missing_values=5"),
        (make_pipeline(StandardScaler(), OneHotEncoder(), SVC()), "changed before it is read as categories"),
        (AdaBoostClassifier(LogisticRegression(), n_estimators=2), "AdaBoost on LogisticRegression"),
        (GradientBoostingClassifier(n_estimators=1, init=LogisticRegression()), "init=LogisticRegression"),
        (GridSearchCV(SVC(), {"C": [1]}, refit=False, cv=2), "refit=False"),
        (XGBClassifier(booster="gblinear"), "gblinear"),
        (XGBClassifier(n_estimators=1, missing=5), "missing=5"),
        (LGBMClassifier(n_estimators=1, linear_tree=True, verbose=-1), "linear_tree"),
        (LGBMClassifier(n_estimators=1, zero_as_missing=True, verbose=-1), "zero_as_missing"),
    ],
    ids=lambda each: each[:24] if isinstance(each, str) else "",
)
def test_what_cannot_be_compiled_is_refused_by_name(estimator, message):
    with pytest.raises(FlawgateError, match=message):
        compiled(estimator.fit(TABLE[["mass", "turns"]], TABLE.line // 4), TABLE)


def test_bad_arguments_are_refused():
    fitted = LogisticRegression().fit([[0], [1]], [0, 1])
    for estimator, rows, options, message in [
        (SVC(), [[0]], {}, "the SVC is not fitted"),
        ("model.skops", [[0]], {}, "str cannot be compiled"),
        (fitted, [[0, 1]], {}, "takes 1 columns, and the sample has 2"),
        (fitted, np.zeros((0, 1)), {}, "no rows"),
        (fitted, [[0], [np.nan]], {}, 'part 2: column "x0": the value is missing'),
        (fitted, [[0], [np.inf]], {}, 'part 2: column "x0": inf is not a finite number'),
        (fitted, [[0], ["n/a"]], {}, 'part 2: column "x0": "n/a" is not a number'),
        (fitted, [[0]], {"good": "fine"}, 'the good class "fine" is none of 0, 1'),
        (fitted, [[0]], {"labels": ["a", "a"]}, "2 different labels"),
        (fitted, [[0.5]], {"max_error": 0}, "no widths keep this model's decisions with scores within 0"),
    ]:
        with pytest.raises(FlawgateError, match=message):
            compiled(estimator, rows, **options)


def test_an_estimator_that_was_altered_is_refused():
    estimator = LogisticRegression().fit(TABLE[["mass"]], LABELS)
    estimator.predict = lambda rows: (rows["mass"] < 800).to_numpy(int) ^ LogisticRegression.predict(estimator, rows)
    with pytest.raises(FlawgateError, match=r"does not decide as its parameters say|no widths"):
        compiled(estimator, TABLE)
