import subprocess
import sys

import numpy as np
import pandas as pd
from command_line import flawgate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from flawgate.models import Rules3Classifier, compile_estimator

TABLE = pd.DataFrame(
    {"width": [10.0, 11, 14, 15] * 4, "turns": np.repeat([6, 6, 9, 9], 4), "alloy": np.repeat(["tin", "zinc"] * 2, 4)}
)


def shown(estimator, table, labels, path, *options, **choices):
    compile_estimator(estimator.fit(table, labels), table, **choices).save(path / "part.flawgate")
    return flawgate("show", path / "part.flawgate", *options)


def test_rules_are_in_the_users_names_and_units(tmp_path):
    labels = np.where((TABLE.width < 12) & (TABLE.turns == 6) & (TABLE.alloy == "tin"), "good", "worn")
    text = shown(Rules3Classifier(ranges=2), TABLE, labels, tmp_path).out
    assert "if width <= 12.5 and turns <= 7 and alloy is tin then score -2" in text
    assert "if alloy is zinc then score +8" in text
    assert "worn if the score is above 0, else good" in text


def test_a_scalers_work_is_undone_and_guards_are_listed(tmp_path):
    estimator, labels = (
        make_pipeline(StandardScaler(), DecisionTreeClassifier()),
        np.where(TABLE.width < 12, "ok", "no"),
    )
    found = shown(estimator, TABLE[["width"]], labels, tmp_path, "--json", "--board", "icebreaker", guard=True).json
    assert [box["if"] for box in found["machines"][0]["boxes"]] == [["width <= 12.5"], ["width > 12.5 (or empty)"]]
    assert found["guards"] == [{"reason": "unknown", "passes_only": False, "keeps": ["9.75 < width <= 11.25"]}]
    assert found["board"] == "icebreaker" and 0 < found["luts"] < 500 and found["clocks_per_decision"] == 1


def test_a_trained_model_shows_its_scores_and_its_cut_in_the_tables_units(tmp_path):
    width = np.r_[np.linspace(100, 101, 30), np.linspace(103, 104, 30)]
    pd.DataFrame({"width": width, "label": np.repeat(["good", "wide"], 30)}).to_csv(tmp_path / "t.csv", index=False)
    flawgate("train", tmp_path / "t.csv", "-o", tmp_path / "m.flawgate", "--method", "boxes", "--folds", 3)
    assert "FAR" in flawgate("show", tmp_path / "m.flawgate").out
    script = "import sys; from flawgate.host.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, "show", tmp_path / "m.flawgate"], text=True).split()
    assert "Verdict" in loaded and not {"scipy", "sklearn", "pandas"} & set(loaded)
    (condition,) = flawgate("show", tmp_path / "m.flawgate", "--json").json["machines"][0]["boxes"][0]["if"]
    assert abs(float(condition.split()[-1]) - 102) < 0.1
