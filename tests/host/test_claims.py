import numpy as np
import pytest
from command_line import flawgate
from PIL import Image

from flawgate.host import check_claims, train
from flawgate.host.claims import least_score
from flawgate.models import FlawgateError
from flawgate.models.training.digests import out_of_fold

random = np.random.default_rng(0)
LEVELS = {"dark": 40, "middle": 120, "light": 200}


def frame(level):
    return (level + random.normal(0, 3) + random.normal(0, 2, (8, 8))).astype(np.uint8)


@pytest.fixture(scope="module", params=["svm", "template"])
def trained(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("claims")
    (path / "mean.toml").write_text('measures = [{map = "a", statistics = ["mean"]}]\nmaps.a.operator = "grey"')
    for name, level in LEVELS.items():
        (path / "data" / name).mkdir(parents=True)
        for place in range(15):
            Image.fromarray(frame(level)).save(path / "data" / name / f"{place}.png")
    return path, train(path / "data", recipe=path / "mean.toml", method=request.param, jobs=1)


def test_only_the_true_claim_stands(trained):
    frames = [np.full((8, 8), level, np.uint8) for level in (120, 40, 200, 150)]
    assert trained[1].predict(frames)[3] == "middle"  # a stranger, whom recognition alone would let in
    assert check_claims(trained[1], frames, ["Middle"] * 4) == [True, False, False, False]


def test_few_held_out_true_claims_are_given_up(trained):
    inspector = trained[1]
    sign = -1 if inspector.decision.rule == "argmin" else 1
    assert np.mean([sign * each.score >= least_score(inspector) for each in out_of_fold(inspector)[1]]) >= 0.93


def test_a_claim_to_be_nobody_is_refused(trained):
    with pytest.raises(FlawgateError, match='"nobody" names none'):
        check_claims(trained[1], [frame(40)], ["nobody"])


def test_the_command(trained):
    path, inspector = trained
    inspector.save(path / "m.flawgate")
    decisions = flawgate("claim", path / "m.flawgate", path / "data", "--as", "dark", "--json").json["decisions"]
    assert {each["part"][:4] for each in decisions if each["label"] == "accept"} == {"dark"}
