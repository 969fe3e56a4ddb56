import html
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from trained import FAINT, faint_model

from flawgate.host import evaluate, move_threshold, read_data, train, write_report
from flawgate.host.report.findings import deciding_features, worst_mistakes
from flawgate.host.report.tradeoff import tradeoff
from flawgate.host.synthetic import write_parts

MARKUP = "</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    data = read_data(write_parts(tmp_path_factory.mktemp("parts"), 40, 40, seed=1, **FAINT), model=faint_model())
    labels = np.where(data.labels == "spot", MARKUP, data.labels)
    groups = np.array([f"{MARKUP}{place % 2}" for place in range(80)], object)
    return evaluate(faint_model(), replace(data, names=[MARKUP] * 80, labels=labels, groups=groups))


def page_of(evaluation, folder):
    write_report(folder / "report.html", evaluation, MARKUP)
    return (folder / "report.html").read_text(encoding="utf-8")


def test_page_stands_alone_and_keeps_users_text_as_text(evaluation, tmp_path):
    page = page_of(evaluation, tmp_path)
    assert "<img src=x" not in page and MARKUP in html.unescape(page)
    sources = re.findall(r'(?:src|href)="(.{10})', page)
    assert sources and set(sources) == {"data:image"}
    for heading in "FAR against NDR", "Confusion matrix", "Results by group", "features that decide", "Hardware on":
        assert heading in page


def test_every_point_of_the_curve_is_what_its_threshold_gives(evaluation):
    curve, flawed = tradeoff(evaluation), evaluation.data.labels != "good"
    assert curve.points[curve.current][1:3] == (evaluation.score.far.mistakes, evaluation.score.ndr.mistakes)
    for point in curve.points:
        moved = move_threshold(faint_model(), at=float(point.threshold))
        passed = moved.labels_of(moved.decide(evaluation.features)) == "good"
        assert (point.false_alarms, point.misses) == (np.sum(~passed & ~flawed), np.sum(passed & flawed))


def test_surest_miss_comes_first(evaluation):
    scores = [evaluation.results[place].score for place in worst_mistakes(evaluation)["Flawed parts that passed"]]
    assert len(scores) == evaluation.score.ndr.mistakes > 1 and scores == sorted(scores)


def test_area_outside_the_roi_is_shown(tmp_path):
    model = train(write_parts(tmp_path / "parts", 20, 10), roi=(0, 0, 64, 48), folds=2, features=2, jobs=1)
    assert "orange area, 25.0% of this frame" in page_of(evaluate(model, tmp_path / "parts"), tmp_path)


def test_recognition_from_a_table_names_the_column_that_decides(tmp_path):
    noise = np.random.default_rng(0).random((90, 2))
    rows = [f"{a:.3f},{place % 3 + b * 1.3:.3f},{'abc'[place % 3]}" for place, (a, b) in enumerate(noise)]
    (tmp_path / "t.csv").write_text("\n".join(["noise,length,kind", *rows]))
    done = evaluate(train(tmp_path / "t.csv", method="boxes", folds=2, jobs=1), tmp_path / "t.csv")
    assert deciding_features(done.inspector, done.features)[0][0] == "length"
    page = page_of(done, tmp_path)
    assert "Parts given the wrong label" in page and "Verdict" not in page


@pytest.mark.long
def test_slider_works_in_a_browser(evaluation, tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert browser, "this test needs Chromium on PATH"
    drag = "<script>threshold.value = 0; threshold.dispatchEvent(new Event('input'))</script></body>"
    (tmp_path / "dragged.html").write_text(page_of(evaluation, tmp_path).replace("</body>", drag), encoding="utf-8")
    quiet = ["--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, "--headless", "--disable-gpu", "--disable-quic", f"--user-data-dir={tmp_path / 'user'}"]
    command += [*quiet, *as_root, "--dump-dom", (tmp_path / "dragged.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300).stdout
    assert "FAR 100.00% (40 of 40)<br>NDR 0.00% (0 of 40)" in shown and "<title>run" not in shown
