"""The driver against the virtual board."""

import numpy as np
import pandas as pd
import pytest
from linked import FRAME_PLAN, ROW_PLAN, Pipe, frame_model, frames, row_model, rows
from random_inspectors import inspector_of, random_inspector, row_of, values_of

from flawgate.gateware.plan import Plan
from flawgate.host import LinkError, connect
from flawgate.host.link import channel
from flawgate.models import FlawgateError, Inspector
from flawgate.models.classify.kernels import Linear
from flawgate.models.errors import PartError
from flawgate.models.vision.measures import Measures


def golden(model, parts):
    return model.decide(model.features(parts))


def test_rows_are_decided_as_by_the_golden_model():
    model, parts = row_model(), rows(20_000)
    with connect("sim", model, plan=ROW_PLAN) as board:
        assert np.array_equal(board.decide(parts), golden(model, parts))
        assert set(board.predict(parts)) == {"good", "flawed", "reject"}
        table = pd.DataFrame(parts[:300], columns=model.feature_names).iloc[:, ::-1]
        assert board.inspect(table) == model.inspect(parts[:300])
        assert board.inspect([]) == [] == board.compare(parts[:0]).mismatches


@pytest.mark.parametrize(("camera", "plan"), [((8, 1), FRAME_PLAN), ((12, 3), Plan(pixels=2, max_frame=(21, 12)))])
def test_frames_of_any_size_are_decided_as_by_the_golden_model(camera, plan):
    model, parts = frame_model(*camera), frames(40, (21, 12), 0, *camera)
    parts += [parts[0][:1, :1], parts[0][:1], parts[0][:, :1], np.zeros_like(parts[0])]
    with connect("sim", model, plan=plan) as board:
        assert np.array_equal(board.decide(parts), golden(model, parts))


def test_virtual_board_never_asks_the_golden_model(monkeypatch):
    model, parts = frame_model(), frames(4)
    wanted = model.inspect(parts)
    for owner, name in (Inspector, "decide"), (Inspector, "trace"), (Measures, "of"):
        monkeypatch.setattr(owner, name, None)
    with connect("sim", model, plan=FRAME_PLAN) as board:
        assert board.inspect(parts) == wanted


def test_bad_part_is_named_and_the_board_goes_on():
    model, parts = frame_model(), frames(3)
    with connect("sim", model, plan=FRAME_PLAN) as board:
        with pytest.raises(PartError, match=r"part 4: the picture is 1025 × 2, and the board takes up to 1024 × 1024"):
            board.predict([*parts, np.zeros((2, 1025), np.uint8)])
        with pytest.raises(FlawgateError, match="no list of frames"):
            board.predict(parts[0][:, :, 0])
        assert board.inspect(parts[1:]) == model.inspect(parts[1:])
    with pytest.raises(FlawgateError, match="closed"):
        board.predict(parts)


def test_missing_value_far_down_a_table_is_named_by_its_row():
    parts = rows(10_000).astype(float)
    parts[9000, 1] = np.nan
    with connect("sim", row_model(), plan=ROW_PLAN) as board, pytest.raises(PartError, match='part 9001: column "x1"'):
        board.predict(parts)


@pytest.mark.parametrize(("damage", "count"), [(1e-4, 100_000), (2e-3, 3000)])
def test_every_row_is_answered_once_and_rightly_through_damage_and_stalls(damage, count):
    model, parts = row_model(), rows(count)
    pipe = Pipe(model, ROW_PLAN, damage, stalls=0.3)
    with connect(pipe, model) as board:
        assert np.array_equal(board.decide(parts), golden(model, parts))
    assert min(pipe.damaged) >= 10 and board.losses >= 10


def test_frames_much_longer_than_the_stretch_between_errors_get_through():
    model, parts = frame_model(), frames(6, (400, 300))
    pipe = Pipe(model, FRAME_PLAN, 1e-4, stalls=0.3)
    with connect(pipe, model) as board:
        assert np.array_equal(board.decide(parts), golden(model, parts))
    assert pipe.damaged[0] >= 50


def after(pipe, exchanges, event):
    """Makes ``event`` happen in the middle of a job, and gives a list that will hold its time."""
    plain, left, when = pipe.exchange, iter(range(exchanges, -(10**9), -1)), []

    def exchange(content, wait):
        if not next(left):
            when.append(pipe.now())
            event()
        return plain(content, wait)

    pipe.exchange = exchange
    return when


def test_pulled_cable_is_named_within_the_time_out_and_the_next_connection_works():
    model, parts = frame_model(), frames(4, (400, 300))
    pipe = Pipe(model, FRAME_PLAN)
    board = connect(pipe, model, timeout=0.3)
    pulled = after(pipe, 5, lambda: setattr(pipe, "plugged", False))
    with pytest.raises(LinkError, match="stopped answering: its cable was pulled"):
        board.predict(parts)
    assert pipe.now() - pulled[0] <= 0.3
    pipe.plugged = True
    assert connect(pipe, model).inspect(parts) == model.inspect(parts)


def test_line_that_loses_every_result_is_given_up():
    pipe = Pipe(row_model(), ROW_PLAN)
    board, plain = connect(pipe, row_model()), pipe.exchange
    pipe.exchange = lambda *given: b"\0".join(part for part in plain(*given).split(b"\0") if len(part) < 50) + b"\0"
    with pytest.raises(LinkError, match="answers but decides nothing"):
        board.predict(rows(1000))


def test_host_that_dies_in_mid_packet_leaves_nothing_to_the_next():
    model, parts = row_model(), rows(30_000)
    pipe = Pipe(model, ROW_PLAN, stalls=1)
    board = connect(pipe, model)
    after(pipe, 9, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        board.predict(parts)
    pipe.held[0] = b""
    assert connect(pipe, model).inspect(parts[::-100]) == model.inspect(parts[::-100])


def test_other_model_is_refused_with_its_cure():
    with pytest.raises(LinkError, match=r"holds another model.*--load"):
        connect(Pipe(row_model(), ROW_PLAN), row_model(1))
    with pytest.raises(LinkError, match=r"holds another model.*--like"):
        connect(Pipe(row_model(), ROW_PLAN), frame_model())
    with pytest.raises(LinkError, match="another good class"):
        connect(Pipe(row_model(), ROW_PLAN), row_model().but(good="flawed"))
    with pytest.raises(LinkError, match="its model is fixed"):
        connect(Pipe(frame_model(), FRAME_PLAN), row_model(), load=True)


def test_other_protocol_version_is_refused(monkeypatch):
    monkeypatch.setattr(channel, "VERSION", 2)
    with pytest.raises(LinkError, match="speaks version 1 of the protocol, and this flawgate version 2"):
        connect(Pipe(row_model(), ROW_PLAN), row_model())


@pytest.mark.parametrize("damage", [0, 5e-3])
def test_loaded_model_decides_and_is_reported(damage):
    pipe, parts = Pipe(row_model(), ROW_PLAN, damage), rows(300)
    assert row_model(1).inspect(parts) != row_model().inspect(parts)
    with connect(pipe, row_model()) as board:
        board.load(row_model(1))
        assert board.inspect(parts) == row_model(1).inspect(parts)
    assert connect(pipe, row_model(1)).inspect(parts) == row_model(1).inspect(parts)
    assert connect(pipe, row_model(), load=True).inspect(parts) == row_model().inspect(parts)


@pytest.mark.parametrize("share", [0.3, 0.6])
def test_load_that_is_cut_short_never_decides_a_part(share, monkeypatch):
    from flawgate.host.link import connection

    pipe, parts, whole = Pipe(row_model(), ROW_PLAN), rows(50), connection.pack_bytes
    board, records = connect(pipe, row_model()), iter([1, share, 0])

    def cut(kind, content, plan):
        packed = whole(kind, content, plan)
        return packed[: int(len(packed) * next(records))]

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(connection, "pack_bytes", cut)
        after(pipe, 6, lambda: 1 / 0)
        board.load(row_model(1))
    for attempt in lambda: board.predict(parts), lambda: connect(pipe, row_model(1)):
        with pytest.raises(LinkError, match="a load was cut short"):
            attempt()
    with monkeypatch.context() as patch:  # nor does it for a host that fails to ask
        patch.setattr(connection.Connection, "_check", lambda self: None)
        assert set(connect(pipe, row_model()).predict(parts)) == {"reject"}
    assert connect(pipe, row_model(1), load=True).inspect(parts) == row_model(1).inspect(parts)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 16))])
def test_random_models_of_any_layout(seed):
    rng = np.random.default_rng(seed)
    # The first has rows and results of one byte.
    smallest = inspector_of(Linear(row_of([(0, 3)]), np.array([[1]]), np.array([-1])))
    model = random_inspector(rng, frames=False) if seed else smallest
    parts = values_of(rng, model.source, 1000)
    with connect("sim", model, plan=Plan(baked=seed % 2 == 0)) as board:
        assert np.array_equal(board.decide(parts), golden(model, parts))


def test_copies_of_the_virtual_board_keep_the_order_and_name_the_right_part(monkeypatch):
    monkeypatch.setattr("flawgate.host.link.virtual.cpu_count", lambda: 3)
    model, parts = frame_model(), frames(14)
    with connect("sim", model, plan=FRAME_PLAN) as board:
        comparison = board.compare(parts)
        assert comparison.results == comparison.expected == model.inspect(parts)
        assert comparison.clocks > sum(part.size for part in parts)
        with pytest.raises(PartError, match="part 15: "):
            board.decide([*parts, parts[0].astype(float)])
