"""A stream of bytes to the board that loses nothing, and the results that come back."""

import random
from collections import deque

from ...gateware.link.protocol import CRC_BYTES, STATUS, USE_BITS, VERSION, Control, Flag, Identity
from .packets import Unsealer, seal
from .transport import LinkError, Transport

POLL = 0.04
"""Seconds of silence after which the host asks for the board's status."""
STALL = 10
"""Time-outs for which a board may answer without getting anything done."""
RETRIES = 100
"""Fresh starts in a row that may bring no result."""
MOST_PACKETS = 127
LARGEST_PAYLOAD, SMALLEST_PAYLOAD = 4090, 56
_MARGIN = 2 * CRC_BYTES
"""Bytes of the board's buffer that no payload can have."""
_FRUITLESS = "the board answers but decides nothing: the link is too noisy, or the core has stopped"
_ATTEMPT, _IDENTITY, _GAP, _STARTED, _LOADED, _REPLY = (1 << flag for flag in Flag)


class Channel:
    """Numbers the packets, keeps their bytes until the board has them, and goes back when the board reports a gap.

    It always sends what the board has room for. Beyond that it sends on trust, since a core mostly keeps up: up to the
    transport's window, halved by every loss and slowly regained. Packets shrink with it.
    """

    identity: Identity

    def __init__(self, transport: Transport, timeout: float) -> None:
        self.transport = transport
        self.losses = 0
        self.triggers = 0
        """The board's count of parts, modulo 2¹⁶."""
        self.loaded = True
        self._timeout = timeout + 2 * LARGEST_PAYLOAD * transport.slowness
        self._unseal, self._trust = Unsealer(), 1.0
        self._first = random.randrange(256)  # the number of the oldest packet kept
        self._noise, self._retries, self._answered = 0, 0, False

    def start(self, result_bytes: int, serving: bool = False) -> None:
        """Drops all work at both ends and learns the board's identity."""
        self._result_bytes, self._control, self._known = result_bytes, serving << Control.SERVING, 0
        self._first = (self._first + MOST_PACKETS + 1) % 256  # no reply still under way carries this number
        self._queue, self._lengths = bytearray(), deque[int]()  # what the board lacks, and the packets under way
        self._sent = self._count = self._use = 0
        self._quiet = self._stalled = 0.0
        self._time, self._last_sent = self.transport.now(), -float("inf")
        self.results_lost, self._starting = False, True
        while self._starting:
            self.turn(wait=True)

    def resume(self, known: int = 0) -> None:
        """Starts again after results were lost. The first ``known`` are passed over, and may be lost again."""
        identity, self._retries = self.identity, self._retries + 1
        if self._retries > RETRIES:
            raise LinkError(f"{self.transport.name}: {_FRUITLESS}")
        self.start(self._result_bytes, bool(self._control >> Control.SERVING))
        self._known = known
        if self.identity != identity:
            raise LinkError(f"{self.transport.name}: the board was given another model while it was working")

    def send(self, content: bytes) -> None:
        self._queue += content

    @property
    def hungry(self) -> bool:
        return len(self._queue) - self._sent < self.transport.window

    @property
    def delivered(self) -> bool:
        """Whether the board has received all that was sent."""
        return not self._queue

    @property
    def digested(self) -> bool:
        """Whether the board has also acted on it."""
        return self.delivered and not self._use >> USE_BITS

    def turn(self, wait: bool) -> bytes:
        """Sends and receives once, and returns the results that came. ``wait`` says that the board owes something."""
        outgoing = b"" if self._starting else self._due()
        if not outgoing and self.transport.now() - self._last_sent >= POLL:
            # The zero ends whatever fragment the board may be holding.
            outgoing = b"\0" + self._packet(b"", self._starting << Control.START)
        if outgoing:
            self._last_sent = self.transport.now()
        arrived = self.transport.exchange(outgoing, wait and not outgoing)
        self._noise += len(arrived)

        # Time that the caller spent elsewhere is not the board's fault.
        before, self._time = self._time, self.transport.now()
        elapsed = min(self._time - before, 2 * POLL)
        self._quiet, self._stalled = self._quiet + elapsed, self._stalled + elapsed if wait else 0
        results = b"".join([self._take(packet) for packet in self._unseal(arrived)])
        if self._quiet > self._timeout - POLL or self._stalled > STALL * self._timeout:
            raise LinkError(f"{self.transport.name}: {self._trouble()}")
        return results

    def _packet(self, payload: bytes | bytearray, control: int = 0) -> bytes:
        return seal(bytes((self._control | control, (self._first + len(self._lengths)) % 256)) + payload)

    def _due(self) -> bytes:
        buffer, outgoing = 1 << self.identity.buffer_bits, []
        size = max(SMALLEST_PAYLOAD, int(min(buffer // 2 - _MARGIN, LARGEST_PAYLOAD) * self._trust))
        free = buffer - (self._use % 2**USE_BITS + 1) * (buffer >> USE_BITS) - _MARGIN
        room = free + self._trust * self.transport.window
        while len(self._lengths) < MOST_PACKETS:
            length = min(size, len(self._queue) - self._sent)
            if not length or self._sent + length > room:
                break
            outgoing.append(self._packet(self._queue[self._sent : self._sent + length]))
            self._lengths.append(length)
            self._sent += length
        return b"".join(outgoing)

    def _take(self, packet: bytes) -> bytes:
        if len(packet) < STATUS.size or not packet[0] & _REPLY:
            return b""
        flags, awaited, use, count, triggers = STATUS.unpack_from(packet)
        body = packet[STATUS.size :]
        self._quiet, self._noise, self._answered = 0.0, 0, True
        if self._starting and not (flags & _IDENTITY and awaited == self._first):
            return b""
        if not flags & _STARTED:
            raise LinkError(f"{self.transport.name}: the board was reset, and its parts are undecided: connect again")
        self._use, self.triggers, self.loaded = use, triggers, bool(flags & _LOADED)
        if flags & _IDENTITY:
            self._introduce(body)
            body = b""
        self._acknowledge((awaited - self._first) % 256)
        if flags & _GAP and flags & _ATTEMPT == self._control & _ATTEMPT:
            self._control ^= _ATTEMPT
            self._sent = 0
            self._lengths.clear()
            self._lose()
        first = self._count + (count - self._count) % 2**16
        if first > self._known and not self.results_lost:
            self.results_lost = True
            self._lose()
        if self.results_lost or not body:
            return b""
        fresh = body[(self._known - first) * self._result_bytes :]
        self._count, self._stalled = first + len(body) // self._result_bytes, 0.0
        if fresh:
            self._known, self._retries = self._count, 0
        return fresh

    def _introduce(self, body: bytes) -> None:
        if body[:1] != bytes([VERSION]):
            raise LinkError(
                f"{self.transport.name}: the board speaks version {body[0] if body else 0} of the protocol, and this "
                f"flawgate version {VERSION}: build and program it again with this release"
            )
        if self._starting:  # otherwise it answers a START that was sent twice
            self.identity, self._starting = Identity.from_bytes(body), False

    def _acknowledge(self, packets: int) -> None:
        if packets > len(self._lengths):
            raise LinkError(f"{self.transport.name}: another program has started talking to the board")
        if packets:
            length = sum(self._lengths.popleft() for _ in range(packets))
            del self._queue[:length]
            self._sent -= length
            self._first, self._stalled = (self._first + packets) % 256, 0.0
            self._trust = min(1.0, self._trust + packets / 256)

    def _lose(self) -> None:
        self.losses += 1
        self._trust /= 2

    def _trouble(self) -> str:
        if self._stalled > STALL * self._timeout:
            return _FRUITLESS
        if self._noise:
            return "what arrives is not flawgate's protocol: check the baud rate, and that this is the board's port"
        if self._answered:
            return "the board has stopped answering: its cable was pulled or its power cut"
        return "nothing answers: check that this is the board's port, the baud rate, and that the board is programmed"
