import json
import re
import struct
import subprocess
from functools import cache
from itertools import product

import numpy as np
import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from command_line import flawgate
from linked import frame_model, frames, row_model, rows
from picture_models import inspector_of as picture_inspector
from random_inspectors import inspector_of, random_inspector, random_machine

from flawgate.boards import Overrides, export, run_tool
from flawgate.models import Camera, FlawgateError, Measure, Zone
from flawgate.models.classify.decision import BAD_FRAME
from flawgate.models.classify.kernels import Linear
from flawgate.models.classify.row import CategoryColumn, FixedColumn, IntegerColumn, RankColumn, Row
from flawgate.models.vision import operators as op


@cache
def mixed_model():
    columns = (
        RankColumn.at("width */ `x", [-1.5, 0.1, 2.25, 7.0], missing=5),
        FixedColumn("mass", 0, 63, exponent=2, offset=-20),
        IntegerColumn("holes", 0, 9),
        CategoryColumn("lot", ("a", "b", "c")),
    )
    row = Row(tuple(column.name for column in columns), columns)
    model = inspector_of(Linear(row, np.array([[100], [-7], [3], [1000]]), np.array([-900])))
    return model.but(labels=("good", 'cracked"\nendmodule'), good="good")


def run_bench(folder, top="flawgate_core"):
    subprocess.run(["iverilog", "-g2005", "-o", "bench", f"{top}_tb.v", f"{top}.v"], cwd=folder, check=True)
    return subprocess.run(["vvp", "bench"], cwd=folder, capture_output=True, text=True)


def passes(run):
    return run.returncode == 0 and run.stdout.startswith("PASS")


def lint(folder):
    run = subprocess.run(["verilator", "--lint-only", "flawgate_core.v"], cwd=folder, capture_output=True, text=True)
    return run.returncode, run.stderr


def play_axi(folder, steps):
    """Each result as [outcome, score, reason]."""
    (folder / "steps.json").write_text(json.dumps(steps))
    runner, common = get_runner("icarus"), {"hdl_toplevel": "flawgate_core", "build_dir": folder}
    runner.build(sources=[folder / "flawgate_core.v"], build_args=["-g2005"], timescale=("1ns", "1ns"), **common)
    quiet = {"COCOTB_REWRITE_ASSERTION_FILES": "", "COCOTB_LOG_LEVEL": "WARNING"}
    assert get_results(runner.test("axi_player", extra_env=quiet, **common)) == (1, 0)
    beats = json.loads((folder / "results.json").read_text())
    results = (struct.unpack({8: "<HHi", 12: "<HHq"}[len(beat)], bytes(beat)) for beat in beats)
    return [[outcome, score, reason] for outcome, reason, score in results]


@pytest.fixture(scope="module")
def folded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("folded")
    return folder, export(row_model(), folder, overrides=Overrides(lanes=2))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    folder = tmp_path_factory.mktemp("video")
    return folder, export(frame_model(), folder, overrides=Overrides(pixels=4, max_frame=(32, 32)))


@pytest.fixture(scope="module")
def floats(tmp_path_factory):
    folder = tmp_path_factory.mktemp("floats")
    return folder, export(mixed_model(), folder, inputs={"*": "float32", "holes": "int8"})


@pytest.mark.parametrize("kind", ["folded", "video", "floats"])
def test_core_passes_its_own_bench_and_lint(kind, request):
    folder, _ = request.getfixturevalue(kind)
    assert passes(run_bench(folder))
    assert lint(folder) == (0, "")


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 40))])
def test_random_models_keep_their_stated_blanking(seed, tmp_path):
    model = random_inspector(np.random.default_rng(seed))
    pictures = {"pixels": 2 ** (seed % 4), "max_frame": (32, 32)} if model.takes_frames else {}
    export(model, tmp_path, overrides=Overrides(**pictures, **[{}, {"lanes": 1}][seed % 2]))
    assert passes(run := run_bench(tmp_path)), run.stdout
    assert lint(tmp_path) == (0, "")


def test_prompt_core_keeps_its_stated_blanking(tmp_path):
    grey = op.grey(Camera())
    maps = op.halve(grey), op.difference(op.halve(grey), op.halve(op.local_minimum(grey, 3)))
    zones = Zone.grid(2, 2)
    measures = [
        Measure(f"{k}", each, "deviation", zone, root=True) for k, (each, zone) in enumerate(product(maps, zones))
    ]
    about = export(picture_inspector(measures), tmp_path, overrides=Overrides(pixels=2, max_frame=(16, 16)))
    assert about["plan"]["prompt"] and passes(run_bench(tmp_path))
    assert lint(tmp_path) == (0, "")


@pytest.mark.parametrize(
    ("file", "spoil", "complaint"),
    [
        ("out", lambda line: f"{int(line, 16) ^ 1 << 32:016x}", "result 0 is"),
        ("out", lambda line: "x" * 16, "result 0 is"),
        ("in", lambda line: line[:-8] + "0" * 8, "had to wait"),
        ("load", lambda line: "00", "200 of 400 results"),
    ],
)
def test_bench_can_fail(folded, tmp_path, file, spoil, complaint):
    for path in folded[0].glob("flawgate_core*"):
        lines = path.read_text(encoding="utf-8").splitlines()
        spoiled = map(spoil, lines) if path.name == f"flawgate_core_{file}.hex" else lines
        (tmp_path / path.name).write_text("\n".join(spoiled), encoding="utf-8")
    run = run_bench(tmp_path)
    assert run.returncode and complaint in run.stdout and "PASS" not in run.stdout


def test_rows_packed_as_described_and_a_reload_pass_cocotbext_axi(folded, tmp_path):
    folder, about = folded
    export(row_model(1), tmp_path, overrides=Overrides(lanes=2))
    image = list(bytes.fromhex((tmp_path / "flawgate_core_load.hex").read_text()))
    table, size = rows(20), about["ports"]["s_axis_tdata"]["bits"] // 8
    beats = [
        sum(value % 2 ** f["bits"] << f["offset"] for value, f in zip(row, about["input"]["fields"], strict=True))
        for row in table.tolist()
    ]
    decide = {"packets": [(list(beat.to_bytes(size, "little")), 0) for beat in beats], "results": len(beats)}
    load, cut = ({"port": "s_axis_load", "packets": [(some, [1, 0])], "results": 0} for some in (image, image[:-1]))
    first, second = (row_model(seed).decide(table).tolist() for seed in (0, 1))
    assert first != second
    assert play_axi(folder, [decide, cut, decide, load, decide]) == first + [[2, 0, BAD_FRAME]] * 20 + second


def test_frames_pass_cocotbext_axi_and_a_wrong_size_is_a_bad_frame(video):
    pictures = frames(3, size=(12, 6))

    def step(picture, width):
        padded = np.pad(picture[:, :, 0], ((0, 0), (0, -picture.shape[1] % 4)))
        packets = [(row, [int(k == 0)] * 4 + [0]) for k, row in enumerate(padded.tolist())]
        return {"set": {"frame_width": width, "frame_height": 6}, "packets": packets, "results": 1}

    steps = [step(pictures[0], 20), *(step(picture, picture.shape[1]) for picture in pictures)]
    golden = frame_model().decide(frame_model().features(pictures)).tolist()
    assert play_axi(video[0], steps) == [[2, 0, BAD_FRAME], *golden]


def test_float_rows_that_the_host_would_refuse_are_rejected_in_their_turn(floats):
    model, chance = mixed_model(), np.random.default_rng(0)
    table = [[*chance.normal(0, 5, 2).astype(np.float32).tolist(), k % 12, "abc"[k % 3]] for k in range(60)]
    table[3][0] = np.nan
    golden = model.decide(model.features(table)).tolist()
    for place, column, value in (5, 1, np.nan), (6, 0, np.inf), (40, 1, -np.inf):
        table[place][column], golden[place] = value, [2, 0, BAD_FRAME]
    packets = [(list(struct.pack("<ffbB", *row[:3], "abc".index(row[3]))), 0) for row in table]
    assert play_axi(floats[0], [{"packets": packets, "results": 60}]) == golden


def test_users_text_stays_out_of_the_verilog(floats):
    folder, about = floats
    for file in "flawgate_core.v", "flawgate_core_tb.v":
        assert not re.search("cracked|`x|/tmp|\\.py", (folder / file).read_text())
    assert json.loads((folder / "flawgate_core.json").read_text())["output"]["labels"][1] == 'cracked"\nendmodule'
    assert about["input"]["fields"][3]["meaning"] == "a = 0, b = 1, c = 2"


def test_two_cores_live_in_one_design_for_xilinx(tmp_path):
    small = inspector_of(
        random_machine(np.random.default_rng(0), "kernels", Row(("x",), (IntegerColumn("x", 0, 255),)), 9, 1)
    )
    declarations, instances = [], []
    for name, model, wishes in ("left", small, Overrides(lanes=1)), ("right", mixed_model(), Overrides()):
        ports = export(model, tmp_path, name=name, overrides=wishes)["ports"]
        declarations += [f"{p['direction']}put [{p['bits'] - 1}:0] {name}_{port}" for port, p in ports.items()]
        instances.append(f"{name} {name}_core ({', '.join(f'.{port}({name}_{port})' for port in ports)});")
    (tmp_path / "both.v").write_text(f"module both ({', '.join(declarations)});\n{''.join(instances)}\nendmodule\n")
    script = "read_verilog left.v right.v both.v; synth_xilinx -family xc7 -flatten -top both; check -assert"
    run_tool("yosys", ["-p", f"{script}; tee -o cells.txt stat"], tmp_path)
    statistics = (tmp_path / "cells.txt").read_text()
    assert "DSP48E1" in statistics and "FDRE" in statistics and "$" not in statistics.replace("$scopeinfo", "")


def test_an_earlier_models_image_does_not_outlive_its_core(tmp_path):
    for baked in False, True:
        export(mixed_model(), tmp_path, overrides=Overrides(baked=baked))
        assert (tmp_path / "flawgate_core_load.hex").exists() != baked


def test_a_host_stage_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(Linear, "place", "host")
    with pytest.raises(FlawgateError, match='"linear" run on the host'):
        export(mixed_model(), tmp_path)
    assert not any(tmp_path.iterdir())


def test_command_names_the_core_after_the_model(tmp_path):
    mixed_model().save(model := tmp_path / "7 pièces.flawgate")
    about = flawgate("export", model, "-o", tmp_path / "out", "--input", "mass=q6.4", "--json").json
    assert about["top"] == "_7_pi_ces_core" and about["verilog"] == str(tmp_path / "out/_7_pi_ces_core.v")
    assert (about["clocks_per_decision"], about["pixels_per_clock"], about["passes"]) == (1, None, 1)
    assert [field["format"] for field in about["input"]["fields"]] == ["code", "q6.4", "uint8", "code"]
    assert passes(run_bench(tmp_path / "out", about["top"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--name", "a;b"], "no Verilog name"),
        (["--name", "wire"], "keyword"),
        (["--input", "weight=int8"], '"weight"'),
        (["--pixels", "2"], "for models of pictures"),
        (["--baked", "--lanes", "2"], "not both"),
        (["--board", "arty"], "no board"),
    ],
)
def test_command_refuses_and_writes_nothing(tmp_path, options, message):
    mixed_model().save(model := tmp_path / "m.flawgate")
    outcome = flawgate("export", model, "-o", tmp_path / "out", *options)
    assert outcome.status == 1 and message in outcome.err and not (tmp_path / "out").exists()
