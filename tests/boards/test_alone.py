from amaranth.hdl import Module, Signal
from amaranth.lib import wiring

from flawgate.boards import Report, measure
from flawgate.boards.flow import ICE40_DSP_NS


class Products(wiring.Component):
    a: wiring.In(12).array(4)
    o: wiring.Out(25)

    def elaborate(self, platform):
        m = Module()
        first, second = (Signal(24, reset_less=True) for _ in range(2))
        m.d.sync += [first.eq(self.a[0] * self.a[1]), second.eq(self.a[2] * self.a[3])]
        m.d.comb += self.o.eq(first + second)
        return m


def test_paths_from_the_input_ports_are_timed():
    report = measure(Products())
    assert (report.resources.dsps, report.resources.ffs) == (2, 48 + 48 + 25) and 50 < report.fmax_mhz < 250
    assert "MULT18X18D" in report.critical_path
    assert measure(Products(), route=False) == Report(report.resources)


def test_ice40_keeps_both_products_of_a_sum_and_times_the_multiplication():
    report = measure(Products(), "ice40")
    assert report.resources.dsps == 2 and 20 < report.fmax_mhz < 1000 / ICE40_DSP_NS
