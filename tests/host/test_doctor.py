from types import SimpleNamespace

from command_line import flawgate
from linked import ROW_PLAN, Pipe, row_model
from serial.tools.list_ports_common import ListPortInfo

from flawgate.host import doctor


def test_boards_are_listed():
    names = [board["name"] for board in flawgate("boards", "--json").json["boards"]]
    assert names == ["icebreaker", "ulx3s-85f", "ecpix5-85f"] and all(name in flawgate("boards").out for name in names)


def test_missing_programs_and_a_forbidden_port_get_hints(monkeypatch, tmp_path):
    port = ListPortInfo(str(tmp_path / "ttyUSB0"))
    port.vid, port.pid = 0x0403, 0x6015
    monkeypatch.setattr(doctor, "comports", lambda: [port])
    monkeypatch.setattr(doctor, "sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr(doctor, "_usb", list)
    monkeypatch.setenv("PATH", "")
    outcome = flawgate("doctor")
    lines = {line.split()[0]: line for line in outcome.out.splitlines()}
    assert outcome.status == 1 and " ok " in lines["yosys"] and "Install it with" in lines["iverilog"]
    assert "may be ulx3s-85f" in lines[port.device] and "dialout" in lines[port.device]


def test_self_test_passes_a_sound_board_only():
    def state(held, **options):
        return doctor.self_test(Pipe(held, ROW_PLAN, **options), row_model())

    assert state(row_model()) == ("self-test", "ok", "1000 parts, 0 mismatches, 0 packets sent again")
    assert "change the cable" in state(row_model(), damage=3e-4).detail
    assert doctor.self_test(Pipe(row_model(), ROW_PLAN), row_model(1)).state == "failed"
