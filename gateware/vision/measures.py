"""The shared unit that turns a frame's tallies into its measures, while the next frame arrives."""

from dataclasses import replace
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...models.vision.measure import MOMENT_BITS, ROOT_BITS
from ...models.vision.measures import Measures
from ..layouts import word_layout
from ..pipeline import Pipeline, Timed
from .root import root_step
from .scan import line_memory
from .schedule import Schedule, Tally, division_steps, tallies_of


class Finisher(wiring.Component):
    """Copies the tallies to memory, then divides and takes roots a bit a clock, and gives the measures in order.

    Cost: about 400 LUTs for 8-bit maps, and two thirds of a LUT for each bit of a tally.
    """

    start: Any
    """The tallies are final, and hold still until ``copied``."""
    bad: Any
    copied: Any
    o: Any

    def __init__(self, schedule: Schedule, tallies: dict[Tally, Timed], **ports: Any) -> None:
        self._schedule, self._tallies = schedule, tallies
        words = stream.Signature(word_layout(Measures(tuple(schedule.measures.tallied))))
        super().__init__({"start": In(1), "bad": In(1), "copied": Out(1), "o": Out(words), **ports})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        measures, bits = self._schedule.measures.tallied, self._schedule.value_bits
        pixel_bits = max(len(value.value) for tally, value in self._tallies.items() if tally.kind == "pixels")
        low_bits = max(tally.mean_bits for tally in self._tallies)

        address, copying, place = (
            Signal(range(max(2, len(self._tallies)))),
            Signal(),
            Signal(range(max(2, len(measures)))),
        )
        word, copy_clocks = self._store(m, address, copying, low_bits)
        task = self._program(m, place)
        steps = Signal(range(max(bits + ROOT_BITS, copy_clocks) + 1))
        pixels, remainder = Signal(pixel_bits, reset_less=True), Signal(pixel_bits, reset_less=True)
        low, value = Signal(max(1, low_bits), reset_less=True), Signal(bits, reset_less=True)
        mean_bits = max((division_steps(each)[0] for each in measures if each.statistic == "deviation"), default=1)
        mean, square = Signal(mean_bits, reset_less=True), Signal(2 * mean_bits, reset_less=True)
        found = Signal(bits // 2 + ROOT_BITS, reset_less=True)
        left = Signal(len(found) + 1, reset_less=True)
        empty, finishing, second, rooted = Signal(), Signal(), Signal(), Signal()
        m.d.sync += [steps.eq(steps - 1), finishing.eq(steps == 2), empty.eq(pixels == 0), self.copied.eq(0)]

        def run(state: str, count: Any) -> None:
            m.d.sync += [steps.eq(count), finishing.eq(count == 1)]
            m.next = state

        with m.FSM():
            with m.State("idle"):
                m.d.sync += [address.eq(0), place.eq(0), self.o.payload.bad.eq(self.bad)]
                with m.If(self.start):
                    m.d.sync += copying.eq(1)
                    m.next = "copy"
            with m.State("copy"):
                m.d.sync += address.eq(address + 1)
                with m.If(address == len(self._tallies) - 1):
                    m.d.sync += copying.eq(0)
                    run("copied", copy_clocks)
            with m.State("copied"):
                with m.If(finishing):
                    m.d.sync += self.copied.eq(1)
                    m.next = "ask for pixels"
            with m.State("ask for pixels"):
                m.d.sync += [address.eq(task.pixels), second.eq(0), rooted.eq(0)]
                m.next = "ask for tally"
            with m.State("ask for tally"):
                m.d.sync += address.eq(task.first)
                m.next = "ask for squares"
            with m.State("ask for squares"):
                m.d.sync += address.eq(task.second)
                m.next = "take pixels"
            with m.State("take pixels"):
                m.d.sync += pixels.eq(word)
                m.next = "take tally"
            with m.State("take tally"):
                m.d.sync += [low.eq(word), remainder.eq(word[low_bits:]), value.eq(Mux(task.divided, 0, word))]
                with m.If(task.divided):
                    run("divide", Mux(second, task.second_steps, task.first_steps))
                with m.Else():
                    m.next = "choose"
            with m.State("divide"):
                trial = Cat(low[-1], remainder)
                less = trial - pixels
                m.d.sync += [
                    remainder.eq(Mux(less[-1], trial, less)),
                    value.eq(Cat(~less[-1], value)),
                    low.eq(low << 1),
                ]
                with m.If(finishing):
                    m.next = "choose"
            with m.State("choose"):
                m.d.sync += [found.eq(0), left.eq(0)]
                with m.If(task.deviation & ~second):
                    m.d.sync += [mean.eq(value), square.eq(0), second.eq(1)]
                    run("square", mean_bits)
                with m.Elif(task.deviation & ~rooted):
                    variance = value - square[MOMENT_BITS:]
                    m.d.sync += value.eq(Mux(variance[-1], 0, variance))
                    run("root", bits // 2)
                with m.Elif(task.root):
                    m.d.sync += rooted.eq(1)
                    run("root", bits // 2 + ROOT_BITS)
                with m.Else():
                    m.d.sync += [self.o.payload.word.eq(Mux(empty, 0, value)), self.o.valid.eq(1)]
                    m.next = "give"
            with m.State("square"):
                m.d.sync += [square.eq((square << 1) + Mux(value[mean_bits - 1], mean, 0)), value.eq(value << 1)]
                with m.If(finishing):
                    m.next = "take tally"
            with m.State("root"):
                longer, rest = root_step(found, left, value[-2:])
                m.d.sync += [found.eq(longer), left.eq(rest), value.eq(value << 2)]
                with m.If(finishing):
                    m.next = "take root"
            with m.State("take root"):
                m.d.sync += [value.eq(found), rooted.eq(1)]
                with m.If(rooted):
                    m.d.sync += [self.o.payload.word.eq(Mux(empty, 0, found)), self.o.valid.eq(1)]
                    m.next = "give"
                with m.Else():
                    m.next = "choose"
            with m.State("give"):
                with m.If(self.o.ready):
                    m.d.sync += [self.o.valid.eq(0), place.eq(place + 1)]
                    m.next = "next"
                    with m.If(place == len(measures) - 1):
                        m.next = "idle"
            with m.State("next"):
                m.next = "ask for pixels"
        return m

    def _store(self, m: Module, address: Any, copying: Any, low_bits: int) -> tuple[Any, int]:
        """The memory's word two clocks after ``address``, and the clocks that a copy takes to get there.

        A tally that is to be divided is stored so that all but its ``low_bits`` are a first remainder.
        """
        pipe, at = Pipeline(m), Timed.of(address)
        words = [
            Timed.of(Cat(Const(0, low_bits - tally.mean_bits if tally.mean_bits else 0), value.value))
            for tally, value in self._tallies.items()
        ]
        word = pipe.select(at, [replace(each, steady=True) for each in words])
        stored, write = line_memory(pipe, len(word.value), len(self._tallies), at)
        time = word.time
        m.d.comb += [write.addr.eq(pipe.at(at, time)), write.data.eq(word.value)]
        m.d.comb += write.en.eq(pipe.at(Timed.of(copying), time))
        return pipe.at(stored, 2), time

    def _program(self, m: Module, place: Any) -> Any:
        """What the measure at ``place`` takes, a clock later."""
        addresses = {tally: address for address, tally in enumerate(self._tallies)}
        tasks = []
        for measure in self._schedule.measures.tallied:
            pixels, *others = (addresses[tally] for tally in tallies_of(measure))
            steps = division_steps(measure) or [0]
            tasks.append(
                {
                    "pixels": pixels,
                    "first": others[0],
                    "second": others[-1],
                    "first_steps": steps[0],
                    "second_steps": steps[-1],
                }
                | {"divided": steps != [0], "deviation": measure.statistic == "deviation", "root": measure.root}
            )
        layout = data.StructLayout({name: max(int(task[name]) for task in tasks).bit_length() for name in tasks[0]})
        m.submodules.program = program = Memory(
            shape=layout, depth=len(tasks), init=tasks, attrs={"rom_style": "logic"}
        )
        read = program.read_port()
        m.d.comb += read.addr.eq(place)
        return read.data
