import numpy as np
import pytest
from random_inspectors import inspector_of, random_machine, row_of, values_of

from flawgate.models.classify.room import keep_room, room_of, shape_hash
from flawgate.models.errors import FlawgateError
from flawgate.models.inspector import Inspector


def model(seed=0, kind="kernels", top=255, entries=20, weight_bits=8):
    return inspector_of(
        random_machine(np.random.default_rng(seed), kind, row_of([(0, top)] * 3), entries, 1, weight_bits)
    )


def test_a_retrained_model_takes_the_old_shape_and_keeps_its_results(tmp_path):
    old, new = keep_room(model(), entries=40), model(seed=1, entries=40)
    keep_room(new, like=old).save(tmp_path / "new.flawgate")
    fitted, rows = Inspector.load(tmp_path / "new.flawgate"), values_of(np.random.default_rng(0), new.source, 50)
    assert shape_hash(fitted) == shape_hash(old) != shape_hash(new)
    assert np.array_equal(fitted.decide(rows), new.decide(rows))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"top": 127}, "columns"),
        ({"kind": "boxes"}, "machines"),
        ({"entries": 21}, "21 entries"),
        ({"weight_bits": 9}, "weights"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_with_the_cause(change, named):
    with pytest.raises(FlawgateError, match=named):
        keep_room(model(**change), like=keep_room(model()))


def test_room_that_a_changed_machine_has_outgrown_is_an_error_and_no_silent_wrap():
    decision = keep_room(model()).decision
    with pytest.raises(FlawgateError, match="scores"):
        decision.but(machines=model(weight_bits=20).decision.machines)
    with pytest.raises(FlawgateError, match="weights"):
        room_of(decision.but(machines=model(weight_bits=9).decision.machines))
