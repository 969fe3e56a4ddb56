import numpy as np
import pytest
from random_inspectors import inspector_of, random_machine, row_of

from flawgate.boards import measure
from flawgate.boards.cost_classify import classify_cost
from flawgate.boards.tools import run_tool
from flawgate.gateware.classify.classifier import Classifier
from flawgate.gateware.classify.design import sketch
from flawgate.gateware.plan import Plan
from flawgate.gateware.verilog import to_verilog


def svm(vectors, features):
    machine = random_machine(np.random.default_rng(0), "kernels", row_of([(0, 255)] * features), vectors, 1, 16)
    return inspector_of(machine)


def test_entries_lie_in_block_ram_and_the_estimate_is_within_a_fifth():
    inspector, plan = svm(256, 8), Plan(span=1, reloadable=True)
    estimate = classify_cost(inspector, plan, "ecp5")
    packed = measure(Classifier(inspector, plan), "ecp5", route=False).resources
    assert (packed.dsps, packed.brams) == (estimate.dsps, estimate.brams) == (3, 2)
    assert packed.ffs < 1000
    assert estimate.luts == pytest.approx(packed.luts, rel=0.2)


def test_products_that_are_added_keep_their_drivers_on_the_ice40(tmp_path):
    (tmp_path / "top.v").write_text(to_verilog(Classifier(svm(4, 3), Plan(lanes=2)), "top"))
    log = run_tool("yosys", ["-p", "read_verilog top.v; synth_ice40 -dsp -run :map_ram; check -assert; stat"], tmp_path)
    assert "SB_MAC16" in log and "no driver" not in log


def test_a_baked_model_beyond_any_chip_is_estimated_from_a_sample():
    inspector, plan = svm(200, 24), Plan(baked=True)
    assert classify_cost(inspector, plan, "ecp5").ffs == pytest.approx(sketch(inspector, plan).tally.ffs, rel=0.15)
