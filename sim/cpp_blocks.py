"""An Amaranth netlist as C++ for ``shim.cc``, in blocks of registers that sleep while nothing that they read changes.

Most of an inspector is idle on most clocks: a halved map on every other row, the classifier during the whole frame.
Each block works out its registers' next values from registers and memories alone, so blocks need no order.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from amaranth.hdl import _nir as nir

from .cpp_logic import WORD, Logic, Nets, words_of

BLOCK = 32
"""Words of registers in a block. Smaller blocks sleep more, and take more waking."""
INPUTS = 0
"""The cell whose outputs are two constants and the ports."""


@dataclass(frozen=True)
class _Slot:
    """Where a word of a register lies in the state."""

    block: int
    offset: int
    bits: int

    @property
    def size(self) -> int:
        return _bytes_for(self.bits)

    def within(self, array: str) -> str:
        return f"AT({array}, {8 * self.size}, {self.offset})"


@dataclass
class _Block:
    cells: list[int] = field(default_factory=list)
    words: range = range(0)
    """Its part of the state, in words of eight bytes."""


def _bytes_for(bits: int) -> int:
    return 1 << max(0, (bits - 1).bit_length() - 3)


def to_cpp(netlist: Any) -> str:
    """For a design with one clock, an input ``i`` and an output ``o``."""
    return "\n".join(_Program(netlist).lines())


class _Program:
    def __init__(self, netlist: Any) -> None:
        self._cells, self._ports = netlist.cells, netlist.top
        self._writers: dict[int, list[Any]] = defaultdict(list)
        for cell in self._cells:
            if isinstance(cell, nir.SyncWritePort):
                self._writers[cell.memory].append(cell)
        self._slots: dict[tuple[int, int], _Slot] = {}
        self._readers: dict[_Slot | int, set[int]] = defaultdict(set)
        """The blocks that read each word of a register, and each memory."""
        live, clock = self._live(), self._ports.ports_i["clk"][0]
        for cell in self._cells:
            if hasattr(cell, "clk") and (cell.clk, cell.clk_edge, getattr(cell, "arst", 0)) != (clock, "pos", 0):
                raise NotImplementedError("a circuit has one clock, and no asynchronous reset")
        self._memories = [number for number in live if isinstance(self._cells[number], nir.Memory)]
        self._blocks = self._laid_out([number for number in live if self._widths(number)])

    def _live(self) -> list[int]:
        """The cells that an output depends on."""
        found, waiting = {INPUTS}, [INPUTS]
        while waiting:
            cell = self._cells[number := waiting.pop()]
            read = {net >> 16 for each in (cell, *self._writers.get(number, ())) for net in each.input_nets()}
            fresh = (read | {getattr(cell, "memory", INPUTS)}) - found
            found |= fresh
            waiting += fresh
        return sorted(found - {INPUTS})

    def _widths(self, number: int) -> list[int]:
        """Of the words of state that a cell has. A memory's are its writes, which wait there for the clock's edge."""
        match cell := self._cells[number]:
            case nir.FlipFlop():
                return [*map(len, words_of(cell.data))]
            case nir.SyncReadPort():
                return [*map(len, words_of(range(cell.width)))]
            case nir.Memory():
                return [*map(len, self._writes(number))]
        return []

    def _writes(self, memory: int) -> list[Nets]:
        """Each port's address, and then the enables and the data of each word."""
        writes = []
        for port in self._writers[memory]:
            writes += [port.addr, *chain(*zip(words_of(port.en), words_of(port.data), strict=True))]
        return writes

    def _laid_out(self, numbers: list[int]) -> list[_Block]:
        """A module's registers come in the order of the circuit, so neighbours wake together. Memories stand alone."""
        blocks, room, home = [], 0, None
        for number in numbers:
            cell = self._cells[number]
            own = cell.module_idx if isinstance(cell, nir.FlipFlop) else cell
            if room <= 0 or own != home:
                blocks.append(_Block())
                room, home = BLOCK, own
            blocks[-1].cells.append(number)
            room -= len(self._widths(number))
        self._slots[INPUTS, 0], offset = _Slot(-1, 0, WORD), 8
        for index, block in enumerate(blocks):
            words = [(bits, number, k) for number in block.cells for k, bits in enumerate(self._widths(number))]
            first = offset // 8
            for bits, number, k in sorted(words, key=lambda word: -_bytes_for(word[0])):
                self._slots[number, k] = _Slot(index, offset, bits)
                offset += _bytes_for(bits)
            offset += -offset % 8
            block.words = range(first, offset // 8)
        return blocks

    def _logic(self, reader: int | None) -> Logic:
        def noted(read: _Slot | int) -> None:
            if reader is not None:
                self._readers[read].add(reader)

        def register(number: int, index: int) -> tuple[str, int]:
            noted(slot := self._slots[number, index])
            return slot.within("now"), slot.bits

        def memory(number: int, row: str, index: int) -> str:
            noted(number)
            return f"s.m{number}[{row}][{index}]"

        return Logic(self._cells, register, memory)

    def lines(self) -> Iterator[str]:
        words = self._blocks[-1].words.stop if self._blocks else 1
        yield f"enum {{ BLOCKS = {len(self._blocks)}, FLAGS = BLOCKS / 64 + 1 }};"
        yield f"struct State {{ word now[{words}], next[{words}], awake[FLAGS];"
        yield from (self._declared(number) for number in self._memories)
        yield "};"
        yield f"State INITIAL = {{{self._initial(words)}}};"
        for index, block in enumerate(self._blocks):
            yield from (f"static void work{index}(State &s) {{", *self._work(index, block), "}")
        logic = self._logic(None)
        output = logic.word(self._ports.ports_o["o"])
        yield from ("static word outputs(State &s) {", *logic.statements, f"return {output}; }}")
        for index, block in enumerate(self._blocks):
            yield from (f"static void edge{index}(State &s) {{", *self._edge(block), "}")
        start, given = self._ports.ports_i["i"][0], self._slots[INPUTS, 0]
        yield f"static void give(State &s, word inputs) {{ s.next[0] = inputs << {start};"
        yield from (*self._commit(range(1), [given]), "}")
        for kind in "work", "edge":
            names = "".join(f"{kind}{index}, " for index in range(len(self._blocks)))
            yield f"static void (*const {kind.upper()}[])(State &) = {{{names}nullptr}};"

    def _declared(self, number: int) -> str:
        """With a row for every address, so that none needs checking."""
        memory = self._cells[number]
        rows, words = 1 << (max(1, memory.depth) - 1).bit_length(), max(1, -(-memory.width // WORD))
        return f"uint{8 * _bytes_for(min(WORD, memory.width))}_t m{number}[{rows}][{words}];"

    def _initial(self, words: int) -> str:
        def listed(value: int, count: int) -> str:
            return "{" + ",".join(f"{value >> WORD * k & 2**WORD - 1:#x}" for k in range(count)) + "}"

        state = bytearray(8 * words)
        for (number, k), slot in self._slots.items():
            if isinstance(cell := self._cells[number], nir.FlipFlop):
                word = cell.init >> WORD * k & 2**slot.bits - 1
                state[slot.offset : slot.offset + slot.size] = word.to_bytes(slot.size, "little")
        count = len(self._blocks)
        members = [*[listed(int.from_bytes(state, "little"), words)] * 2, listed(2**count - 1, count // WORD + 1)]
        for memory in (self._cells[number] for number in self._memories):
            rows = [row & 2**memory.width - 1 for row in memory.init] if any(memory.init) else []
            members.append("{" + ",".join(listed(row, -(-memory.width // WORD)) for row in rows) + "}")
        return ",\n".join(members)

    def _work(self, index: int, block: _Block) -> list[str]:
        logic = self._logic(index)
        for number in block.cells:
            cell = self._cells[number]
            if isinstance(cell, nir.SyncReadPort):
                values = (self._read(logic, number, k, bits) for k, bits in enumerate(self._widths(number)))
            else:
                values = map(
                    logic.word, words_of(cell.data) if isinstance(cell, nir.FlipFlop) else self._writes(number)
                )
            for k, value in enumerate(values):
                logic.statements.append(f"{self._slots[number, k].within('next')} = {value};")
        return logic.statements

    def _read(self, logic: Logic, number: int, k: int, bits: int) -> str:
        port, low = self._cells[number], WORD * k
        value = logic.stored(port.memory, port.addr, low, bits)
        for write in (self._cells[each] for each in port.transparent_for):
            same = f"{logic.word(write.addr)} == {logic.word(port.addr)}"
            mask = f"either({same}, {logic.word(write.en[low:][:bits])}, 0)"
            value = logic.named(f"merged({value}, {logic.word(write.data[low:][:bits])}, {mask})")
        held = logic.word([number << 16 | low + bit for bit in range(bits)])
        return f"either({logic.word([port.en])}, {value}, {held})"

    def _edge(self, block: _Block) -> Iterator[str]:
        for number in block.cells:
            if isinstance(memory := self._cells[number], nir.Memory):
                slots = (self._slots[number, k].within("next") for k in range(len(self._widths(number))))
                for _ in self._writers[number]:
                    row = next(slots)
                    stores = (
                        f"store(s.m{number}[{row}][{k}], {next(slots)}, {next(slots)})"
                        for k in range(-(-memory.width // WORD))
                    )
                    yield _waking(" | ".join(stores) or "0", self._readers[number])
        slots = [self._slots[number, k] for number in block.cells for k in range(len(self._widths(number)))]
        yield from self._commit(block.words, slots)

    def _commit(self, words: range, slots: list[_Slot]) -> Iterator[str]:
        """Takes the next values, and wakes each block that reads a register that has changed."""
        watched: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for slot in slots:
            for reader in self._readers[slot]:
                watched[reader][slot.offset // 8] |= 2 ** (8 * slot.size) - 1 << 8 * (slot.offset % 8)
        for k in words:
            yield f"word c{k} = s.now[{k}] ^ s.next[{k}]; s.now[{k}] = s.next[{k}];"
        tests: dict[str, set[int]] = defaultdict(set)
        for reader, masks in sorted(watched.items()):
            tests[" | ".join(f"(c{k} & {mask:#x}ull)" for k, mask in masks.items())].add(reader)
        yield from (_waking(test, readers) for test, readers in tests.items())


def _waking(change: str, blocks: set[int]) -> str:
    flags = sum(1 << block for block in blocks)
    masks = {k: flags >> WORD * k & 2**WORD - 1 for k in sorted({block // WORD for block in blocks})}
    wakes = " ".join(f"s.awake[{k}] |= changed & {mask:#x}ull;" for k, mask in masks.items())
    return f"{{ word changed = -word(({change}) != 0); {wakes} }}"
