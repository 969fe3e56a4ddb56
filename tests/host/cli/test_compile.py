import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from command_line import flawgate
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from flawgate.models import Inspector, Rules3Classifier

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "bore width": RNG.normal(20, 0.1, 120).round(4),
        "turns": RNG.integers(5, 10, 120),
        "alloy": RNG.choice(["brass", "steel"], 120),
        "line": RNG.choice(["01", "02"], 120),
    }
)
FLAWED = ((TABLE["bore width"] - 20) * 9 + (TABLE.turns - 7) / 2 + (TABLE.alloy == "steel") > (TABLE.line == "01")) * 1
LABELS = np.array(["good", "worn"])[FLAWED]
NUMBERS = TABLE.iloc[:, :2]
COLUMNS = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["alloy", "line"]),
    remainder=make_pipeline(SimpleImputer(), StandardScaler()),
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.iloc[:, ::-1].assign(label=LABELS).to_csv("parts.csv", index=False)


def compile_file(name, *options, data="parts.csv"):
    return flawgate("compile", name, data, "-o", "part.flawgate", *options)


def predicted(data="parts.csv"):
    return [each["label"] for each in flawgate("predict", "part.flawgate", data, "--json").json["decisions"]]


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(make_pipeline(COLUMNS, SVC()), {"svc__C": [1, 10]}, cv=2),
        TunedThresholdClassifierCV(make_pipeline(COLUMNS, LogisticRegression()), cv=2, thresholds=9),
        HistGradientBoostingClassifier(max_iter=5, categorical_features=["alloy", "line"]),
        Rules3Classifier(),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_skops_file_compiles_to_a_model_that_decides_as_it_does(estimator):
    estimator = clone(estimator).fit(TABLE, LABELS)
    skops.io.dump(estimator, "model.skops")
    report = compile_file("model.skops", "--json").json
    assert report["changed"]["sample_rows"] == 0 and report["score_bound"] < 0.1
    assert predicted() == estimator.predict(TABLE).tolist()
    assert Inspector.load("part.flawgate").good == "good"


@pytest.mark.parametrize("name", ["xgboost.json", "xgboost.ubj", "xgboost.skops", "lightgbm.txt", "lightgbm.skops"])
def test_a_boosters_own_file(name):
    estimator = (
        XGBClassifier(n_estimators=4, n_jobs=1)
        if "xg" in name
        else LGBMClassifier(n_estimators=4, n_jobs=1, verbose=-1)
    )
    estimator.fit(NUMBERS, FLAWED)
    if name.endswith("skops"):
        skops.io.dump(estimator, name)
    else:
        getattr(estimator, "booster_", estimator).save_model(name)
    assert "Scores always lie within" in compile_file(name, "--labels", "fine, worn", "--good", "fine").out
    assert predicted() == np.array(["fine", "worn"])[estimator.predict(NUMBERS)].tolist()


@pytest.mark.parametrize("name", ["xgboost.json", "lightgbm.txt"])
def test_a_boosters_own_categories(name):
    table = TABLE.astype({"alloy": "category", "line": "category"})
    options = {"enable_categorical": True} if "xg" in name else {"min_data_per_group": 5, "verbose": -1}
    estimator = (XGBClassifier if "xg" in name else LGBMClassifier)(n_estimators=9, n_jobs=1, **options).fit(
        table, FLAWED
    )
    getattr(estimator, "booster_", estimator).save_model(name)
    assert compile_file(name).err == ""
    assert predicted() == estimator.predict(table).tolist()


def test_an_estimator_fitted_on_an_array_takes_columns_by_place():
    estimator = DecisionTreeClassifier().fit(NUMBERS.to_numpy(), LABELS)
    skops.io.dump(estimator, "model.skops")
    for header in True, False:
        NUMBERS.assign(label=LABELS).to_csv("numbers.csv", index=False, header=header)
        assert compile_file("model.skops", data="numbers.csv").status == 0
        assert predicted("numbers.csv") == LABELS.tolist()


def test_whole_numbers_enter_as_they_are_unless_floats_are_asked_for():
    skops.io.dump(LogisticRegression().fit(NUMBERS, LABELS), "model.skops")
    NUMBERS.assign(turns=7.5).to_csv("halves.csv", index=False)
    compile_file("model.skops")
    assert Inspector.load("part.flawgate").features(NUMBERS)[:, 1].tolist() == NUMBERS.turns.tolist()
    refusal = flawgate("predict", "part.flawgate", "halves.csv").err
    assert 'halves.csv, row 2, column "turns": found 7.5' in refusal and "--floats" in refusal
    compile_file("model.skops", "--floats")
    assert len(predicted("halves.csv")) == len(NUMBERS)


class Marker:
    def __reduce__(self):
        return open, ("opened", "w")


def test_a_pickle_is_never_opened_and_the_two_lines_convert_it(tmp_path):
    (tmp_path / "model.bin").write_bytes(pickle.dumps(Marker()))
    assert compile_file("model.bin").status == 1 and not (tmp_path / "opened").exists()
    (tmp_path / "it's.pkl").write_bytes(pickle.dumps(DecisionTreeClassifier().fit(NUMBERS, LABELS)))
    _, *lines = compile_file("it's.pkl").err.splitlines()
    assert len(lines) == 2
    exec("\n".join(line.strip() for line in lines))
    assert compile_file("it's.skops").status == 0


def test_files_that_cannot_be_compiled_are_named_and_leave_no_model(tmp_path):
    tree = DecisionTreeClassifier().fit(NUMBERS, LABELS)
    skops.io.dump(make_pipeline(FunctionTransformer(compile_file), tree), "code.skops")
    skops.io.dump({"model": 1}, "dict.skops")
    skops.io.dump(clone(tree).fit(NUMBERS.set_axis(["a", "b"], axis=1), LABELS), "other.skops")
    tree.tree_.children_left[0] = 10**6
    skops.io.dump(tree, "damaged.skops")
    (tmp_path / "cut.skops").write_bytes(skops.io.dumps(tree)[:300])
    (tmp_path / "cut.json").write_text('{"learner": ')
    (tmp_path / "cut.txt").write_text("tree\nversion=v4\n")
    for name, message in {
        "code.skops": "compile_file, which the command line does not open",
        "dict.skops": "dict cannot be compiled",
        "other.skops": '"a", "b"',
        "damaged.skops": "trees is damaged",
        "cut.skops": "cut.skops: not a whole skops file",
        "cut.json": "cut.json: not a whole XGBoost file",
        "cut.txt": "cut.txt: not a whole LightGBM file",
        "parts.csv": "parts.csv: not a skops file",
        "absent.skops": "absent.skops: No such file",
    }.items():
        outcome = compile_file(name)
        assert outcome.status == 1 and message in outcome.err, name
    assert not (tmp_path / "part.flawgate").exists()


def test_a_model_too_large_for_the_board_is_refused_with_what_would_fit(tmp_path):
    rows = RNG.normal(size=(1000, 4))
    pd.DataFrame(rows).to_csv("noise.csv", index=False, header=False)
    skops.io.dump(RandomForestClassifier(20, random_state=0).fit(rows, RNG.integers(0, 2, 1000)), "model.skops")
    refusal = compile_file("model.skops", "--board", "icebreaker", data="noise.csv").err
    assert "RandomForestClassifier does not fit icebreaker" in refusal
    assert "--board ulx3s-85f" in refusal and "leaves or boxes, where it has 4," in refusal
    assert not (tmp_path / "part.flawgate").exists()
