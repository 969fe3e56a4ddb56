"""The check passes on a right circuit, and fails on each kind of wrong one."""

import json
import shutil

import numpy as np
import pytest
from command_line import flawgate
from picture_models import inspector_of, noise
from random_inspectors import inspector_of as table_inspector
from random_inspectors import random_coding, random_guard, random_machine, row_of

from flawgate.gateware.plan import Plan
from flawgate.gateware.vision import blobs, window
from flawgate.models import Camera, FlawgateError, Measure
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as cut
from flawgate.models.vision.blobs import Blobs
from flawgate.models.vision.table import Figure
from flawgate.sim import bench, verify

GREY = op.grey(Camera())
PICTURES = Plan(pixels=4, max_frame=(32, 32))


def table_model(kind):
    chance, row = np.random.default_rng(0), row_of([(0, 1000)] * 4)
    machine = random_machine(chance, kind, random_coding(chance, row, 4, 8), entries=6, outputs=1)
    return table_inspector(machine, guards=(random_guard(chance, row),))


def changed(inspector, field, index, by):
    machine = inspector.decision.machines[0]
    values = getattr(machine, field).copy()
    values[index] += by
    return inspector.but(decision=inspector.decision.but(machines=(machine.but(**{field: values}),)))


@pytest.mark.parametrize("baked", [False, True])
@pytest.mark.parametrize("kind", ["kernels", "boxes"])
def test_a_weight_that_is_off_by_one_is_caught(kind, baked):
    inspector, plan = table_model(kind), Plan(baked=baked)
    right, wrong = (
        verify(inspector, None, plan, 4000, circuit=each) for each in (None, changed(inspector, "weights", (3, 0), 1))
    )
    assert right.vectors > 100 and right.mismatches == 0
    assert wrong.mismatches > 0 and "score is" in wrong.differences[0]


def test_a_bound_that_is_off_by_one_is_caught():
    inspector = table_model("boxes")
    boxes = inspector.decision.machines[0]
    bound = tuple(np.argwhere(boxes.highs < 255)[0])
    assert verify(
        inspector, plan=Plan(baked=True), clocks=4000, circuit=changed(inspector, "highs", bound, 1)
    ).mismatches


def test_a_wrong_border_rule_is_caught(monkeypatch):
    inspector = inspector_of([Measure("edges", op.sobel(GREY), "mean")])
    right = verify(inspector, noise((40, 40), (50, 30)), PICTURES, 4000)
    assert right.vectors > 10 and right.mismatches == 0
    monkeypatch.setattr(window, "_repeat_last", lambda pipe, scan, lanes: lanes)
    assert "edges is" in verify(inspector, None, PICTURES, 4000).differences[0]


def test_a_wrong_record_is_caught_though_no_feature_reads_it(monkeypatch):
    inspector, terms = inspector_of([Figure("blobs", Blobs(cut.threshold(GREY, 128), run_capacity=256))]), blobs._terms
    assert verify(inspector, None, PICTURES, 2000).mismatches == 0

    def swapped(*arguments):
        figures, clocks = terms(*arguments)
        return figures | {"xy": figures["yy"]}, clocks

    monkeypatch.setattr(blobs, "_terms", swapped)
    assert "the table of blobs" in verify(inspector, None, PICTURES, 2000).differences[0]


def test_a_bench_that_runs_no_test_fails(monkeypatch):
    monkeypatch.setenv("COCOTB_TEST_FILTER", "no such test")
    with pytest.raises(FlawgateError, match="did not finish"):
        verify(table_model("boxes"), clocks=100)


def test_a_missing_simulator_is_an_error_with_the_install_line(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda program: None)
    with pytest.raises(FlawgateError, match="Install it with"):
        bench.run_bench(None, [])


def test_the_command_reports_vectors_and_fails_on_a_mismatch(tmp_path, monkeypatch):
    inspector_of([Measure("edges", op.sobel(GREY), "mean")]).save(model := tmp_path / "edges.flawgate")
    options = "verify", model, "--json", "--clocks", 1000, "--pixels", 2, "--max-frame", 32
    right = flawgate(*options)
    assert (right.status, right.json["mismatches"]) == (0, 0) and right.json["vectors"] > 10
    monkeypatch.setattr(window, "_repeat_last", lambda pipe, scan, lanes: lanes)
    wrong = flawgate(*options)
    assert wrong.status == 1 and json.loads(wrong.out)["mismatches"] > 0
