"""The driver: a board that holds a model, used like the model itself."""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...boards.table import Board, find_board
from ...gateware.link.protocol import HASH_BYTES, Kind, good_outcome, has_tables, short_shape
from ...gateware.plan import Plan
from ...models.errors import FlawgateError, require
from ...models.inspector import Inspector, Result
from ...models.progress import Advance, task
from ...models.stage import Integers
from .batches import batches_of
from .channel import Channel
from .journal import Journal
from .live import serve
from .pump import Pump
from .records import Batch, ResultReader, pack_bytes
from .transport import LinkError, Transport
from .triggers import CAMERA_DELAY

if TYPE_CHECKING:
    from ...gateware.survey_protocol import Surveyed
    from .survey_pump import SurveyPump

Path = str | os.PathLike[str]
Measured = Callable[[Integers], None]
"""Takes the golden model's features of each batch of parts."""
_ENDED = "this stream has ended: its board was closed or given other work"


class Comparison(NamedTuple):
    results: list[Result]
    """The board's."""
    expected: list[Result]
    """The golden model's."""
    mismatches: list[int]
    """The parts for which they differ in any bit."""
    clocks: int | None
    """What the parts took on a virtual board, link included."""


def connect(
    device: Path | Transport,
    inspector: Inspector,
    *,
    board: str | Board | None = None,
    plan: Plan | None = None,
    baud: int | None = None,
    timeout: float = 2.0,
    load: bool = False,
) -> "Connection":
    """Opens ``device``: "sim" for the virtual board, "usb", or a serial port.

    A board that holds another model is refused, unless ``load`` is set and it can take this one. ``plan`` lays out the
    virtual board. It and ``baud`` default to those of ``board``, which defaults to the model's. A board that is silent
    for ``timeout`` seconds raises ``LinkError``.
    """
    require(timeout >= 0.1, f"the time-out must be at least 0.1 seconds, not {timeout}")
    require(baud is None or baud > 0, f"{baud} is no baud rate")
    if device == "sim":
        from ...boards.planning import choose_plan
        from .virtual import VirtualConnection

        plan = plan or choose_plan(inspector, find_board(board, inspector), "simulate")
        return VirtualConnection(inspector, plan, timeout)
    if device == "usb":
        from .usb_port import UsbPort

        device = UsbPort()
    elif isinstance(device, str | os.PathLike):
        from .serial_port import SerialPort

        device = SerialPort(os.fspath(device), baud or find_board(board, inspector).baud, timeout)
    try:
        return Connection(device, inspector, timeout, load)
    except BaseException:
        device.close()
        raise


class Connection:
    """A board that holds ``inspector``. It does one job at a time; starting another ends an unfinished stream."""

    def __init__(self, transport: Transport, inspector: Inspector, timeout: float, load: bool) -> None:
        self.transport, self.inspector = transport, inspector
        self._channel = Channel(transport, timeout)
        self._pump = self._pump_for(inspector)
        self._job, self._clean, self._open = object(), True, True
        self._pump.start()
        if load and self._misfit():
            self.load(inspector)
        self._check()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._open:
            self._job, self._open = object(), False
            self.transport.close()

    @property
    def plan(self) -> Plan:
        """The board's layout, as far as it reports it."""
        return self._channel.identity.plan

    @property
    def clocks(self) -> int | None:
        """The clocks that a virtual board has run."""
        return getattr(self.transport, "clocks", None)

    @property
    def losses(self) -> int:
        """How often something was damaged or dropped, and was sent again."""
        return self._channel.losses

    def decide(self, parts: Any) -> Integers:
        """(parts, 3): the outcome, score and reason, as the board gave them."""
        return self._decide(parts, None)

    def inspect(self, parts: Any) -> list[Result]:
        return self.inspector.results(self.decide(parts))

    def predict(self, parts: Any) -> NDArray[Any]:
        return self.inspector.labels_of(self.decide(parts))

    def compare(self, parts: Any) -> Comparison:
        """Decides ``parts`` on the board and in the golden model, reading each once."""
        inspector, before, features = self.inspector, self.clocks, []
        decided = self._decide(parts, features.append)
        golden = inspector.decide(np.concatenate(features)) if features else decided
        mismatches = np.flatnonzero((decided != golden).any(axis=1)).tolist()
        clocks = None if before is None else (self.clocks or 0) - before
        return Comparison(inspector.results(decided), inspector.results(golden), mismatches, clocks)

    def stream(
        self,
        parts: Iterable[Any],
        *,
        log: Path | None = None,
        rejects: Path | None = None,
        camera_delay: float = CAMERA_DELAY,
    ) -> Iterator[Result]:
        """Gives the result of each frame or row of a live source as soon as the board has it, in constant memory.

        Each result is added to the CSV file ``log``, and the frames that do not pass are saved in the folder
        ``rejects``. On a board that drives a line, the results also work the ejector, and each frame must arrive
        within ``camera_delay`` seconds of its trigger.
        """
        job = self._begin(serving=True)
        with (
            closing(Journal(self.inspector, log, rejects)) as journal,
            closing(serve(self._pump, self.inspector, parts, journal, camera_delay)) as bursts,
        ):
            for results in bursts:
                yield from results
                require(self._job is job, _ENDED)

    def survey(self, frames: Iterable[Any]) -> "Iterator[Surveyed]":
        """For a model with tables: each frame's decision, with the features and the tables that led to it."""
        pump = self._pump
        if isinstance(pump, Pump):
            raise FlawgateError("this model has no tables to survey")
        job = self._begin()
        for batch in batches_of(self.inspector, self.plan, frames):
            pump.send(batch)
            while pump.waiting:
                pump.turn()
            yield pump.latest
            require(self._job is job, _ENDED)

    def load(self, inspector: Inspector) -> None:
        """Replaces the board's model with one that was trained like it. A power cut brings back the built one."""
        from ...gateware.classify.design import load_image

        self._restart()
        channel, identity = self._channel, self._channel.identity
        if refusal := self._unloadable(inspector):
            raise LinkError(f"{self.transport.name}: {refusal}")
        # The board has no name while the load lasts, so that no host takes it for either model.
        name, image = inspector.hash[:HASH_BYTES], load_image(inspector, identity.plan)
        for kind, content in (Kind.NAME, bytes(HASH_BYTES)), (Kind.LOAD, image), (Kind.NAME, name):
            channel.send(pack_bytes(kind, content, identity.plan))
        with task("Loading the model"):
            while not channel.digested:
                channel.turn(wait=True)
        self.inspector, self._pump = inspector, self._pump_for(inspector)
        self._begin()
        self._clean = True

    def _pump_for(self, inspector: Inspector) -> "Pump | SurveyPump":
        if not has_tables(inspector):
            return Pump(self._channel, ResultReader(inspector))
        from .survey_pump import SurveyPump

        return SurveyPump(self._channel, inspector)

    def _decide(self, parts: Any, measured: Measured | None) -> Integers:
        with task(f"Running on {self.transport.name}", len(parts) if isinstance(parts, Sized) else None) as advance:
            return self._send_all(parts, measured, advance)

    def _send_all(self, parts: Any, measured: Measured | None, advance: Advance) -> Integers:
        self._begin()
        pump, decided = self._pump, [np.zeros((0, 3), np.int64)]
        batches: Iterator[Batch] | None = batches_of(self.inspector, self.plan, parts, measured)
        while batches or pump.waiting:
            while batches and pump.hungry:
                if batch := next(batches, None):
                    pump.send(batch)
                else:
                    batches = None
            if len(results := pump.turn()):
                decided.append(results)
                advance(len(results))
        self._clean = True
        return np.concatenate(decided)

    def _begin(self, serving: bool = False) -> object:
        if serving or not (self._clean and self._open):
            self._restart(serving)
            self._check()
        self._clean = False
        return self._job

    def _restart(self, serving: bool = False) -> None:
        require(self._open, "the connection is closed")
        self._job, self._clean = object(), False
        self._pump.start(serving)

    def _check(self) -> None:
        if misfit := self._misfit():
            cure = self._unloadable(self.inspector) or "load this one with --load, or with load=True"
            raise LinkError(f"{self.transport.name}: {misfit}; {cure}")

    def _misfit(self) -> str | None:
        held, wanted = self._channel.identity, self.inspector.hash[:HASH_BYTES]
        if not (self._channel.loaded and any(held.hash)):
            return "a load was cut short, and the board holds no whole model"
        if held.hash != wanted:
            return f"the board holds another model ({held.hash.hex()}, not {wanted.hex()})"
        return None if held.good == good_outcome(self.inspector) else "the board's model has another good class"

    def _unloadable(self, inspector: Inspector) -> str | None:
        held = self._channel.identity
        if not held.plan.reloadable:
            return "its model is fixed, so build and program it again with `flawgate build`"
        if (held.shape, held.good) != (short_shape(inspector), good_outcome(inspector)):
            return "it loads only models of its own shape, so train with --like, or build and program it again"
        return None
