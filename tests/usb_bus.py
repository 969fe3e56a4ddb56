"""A high-speed USB host and PHY in front of the simulated device, behind the part of libusb that the driver uses."""

import struct
from collections import Counter, deque

import numpy as np
import usb1
from amaranth.hdl import Cat, DomainRenamer, Module
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC5_USB, CRC16_USB
from luna.gateware.interface.utmi import UTMIInterface

from flawgate.gateware.link.inspection import LinkedCore
from flawgate.gateware.link.usb import UsbBytes
from flawgate.sim.circuit import Circuit

CLOCK_HZ, MICROFRAME = 60e6, 7500
OUT, IN, SOF, SETUP, PING, DATA0, DATA1, ACK, NAK = 0xE1, 0x69, 0xA5, 0x2D, 0xB4, 0xC3, 0x4B, 0xD2, 0x5A
RX_VALID, RX_ACTIVE, TX_READY, J, K = 1 << 8, 1 << 9, 1 << 10, 1 << 11, 2 << 11
TX_VALID, HIGH_SPEED = 1 << 8, 1 << 9
SYNC, EOP, GAP, PATIENCE = 4, 1, 11, 92
"""Clocks: around a packet, between two (88 bit times), and until a host gives up (736 bit times)."""

_CRC16 = [CRC16_USB().compute([byte]) ^ CRC16_USB().compute([0]) for byte in range(256)]


def crc16(content):
    crc = 0xFFFF
    for byte in content:
        crc = crc >> 8 ^ _CRC16[crc & 0xFF ^ byte]
    return (crc ^ 0xFFFF).to_bytes(2, "little")


class Bus:
    """Transactions at the UTMI port. A share ``faults`` of the packets in each direction is lost or damaged."""

    def __init__(self, inspector, plan, buffer=16384):
        def wire():
            m, phy = Module(), UTMIInterface()
            m.submodules.usb = usb = DomainRenamer({"usb": "sync"})(UsbBytes(phy))
            m.submodules.link = link = LinkedCore(inspector, plan, buffer=buffer)
            wiring.connect(m, usb.o, link.i)
            wiring.connect(m, link.o, usb.i)
            inputs = Cat(phy.rx_data, phy.rx_valid, phy.rx_active, phy.tx_ready, phy.line_state)
            return m, inputs, Cat(phy.tx_data, phy.tx_valid, (phy.xcvr_select == 0) & ~phy.term_select)

        self.circuit = Circuit(repr(("usb bus", inspector.hash, plan, buffer)), wire)
        self.faults, self.rng, self.seen = 0.0, np.random.default_rng(0), Counter()
        self.address, self.toggles, self.tokens, self.pinging = 0, Counter(), {}, False
        self.circuit.play([J] * 100 + [TX_READY] * 130_000 + ([K] * 3000 + [J] * 3000) * 4)  # reset, and both chirps
        assert self.circuit.play([0] * 100)[-1] & HIGH_SPEED
        self.control(0, 5, 9)
        self.address = 9
        self.control(0, 9, 1)

    def send(self, packet):
        if self.rng.random() < self.faults:
            packet = packet[:-1] + bytes([packet[-1] ^ 0x10])
            self.seen["damaged"] += 1
        words = np.frombuffer(packet, np.uint8) | np.uint32(RX_VALID | RX_ACTIVE | J)
        words = np.insert(words, range(100, len(words), 100), RX_ACTIVE | J)  # time for stuffed bits
        self.circuit.play(np.concatenate([[0] * GAP, [RX_ACTIVE | J] * SYNC, words, [RX_ACTIVE | J] * EOP]))

    def receive(self):
        if not any(self.circuit.play([0, 0])[-1] & TX_VALID for _ in range(PATIENCE // 2)):
            return b""
        self.circuit.play([0] * SYNC)
        packet, sending = b"", True
        while sending:
            words = self.circuit.play([TX_READY] * (16 if packet else 2))
            packet, sending = packet + words[words & TX_VALID > 0].astype(np.uint8).tobytes(), words[-1] & TX_VALID
        if self.rng.random() < self.faults:
            self.seen["unheard"] += 1
            return b""
        return packet

    def token(self, pid, field):
        if field not in self.tokens:
            self.tokens[field] = (field | CRC5_USB(data_width=11).compute([field]) << 11).to_bytes(2, "little")
        self.send(bytes([pid]) + self.tokens[field])

    def write(self, endpoint, content, pid=OUT):
        """Whether the device took it."""
        if self.pinging and endpoint:
            self.token(PING, self.address | endpoint << 7)
            self.pinging = self.receive() != bytes([ACK])
            return False
        self.token(pid, self.address | endpoint << 7)
        self.send(bytes([(DATA0, DATA1)[self.toggles[endpoint]]]) + content + crc16(content))
        answer = self.receive()
        self.toggles[endpoint] ^= answer == bytes([ACK])
        self.pinging = answer == bytes([NAK])
        self.seen["out nak" if self.pinging else "out" if answer else "out retried"] += 1
        return answer == bytes([ACK])

    def read(self, endpoint):
        """A packet's content, or None."""
        self.token(IN, self.address | (endpoint & 0x7F) << 7)
        packet = self.receive()
        if len(packet) < 3:
            self.seen["in nak" if packet else "in retried"] += 1
            return None
        assert packet[-2:] == crc16(packet[1:-2])
        self.send(bytes([ACK]))
        if packet[0] != (DATA0, DATA1)[self.toggles[endpoint]]:
            self.seen["in repeated"] += 1
            return None
        self.toggles[endpoint] ^= 1
        self.seen["in" if len(packet) > 3 or endpoint == 0x80 else "in empty"] += 1
        return packet[1:-2]

    def control(self, kind, request, value, index=0, length=0):
        self.toggles[0], self.toggles[0x80] = 0, 1
        assert self.write(0, struct.pack("<BBHHH", kind, request, value, index, length), SETUP)
        answer = next(content for _ in range(20) if (content := self.read(0x80)) is not None)
        assert not length or any(self.write(0, b"") for _ in range(20))
        return answer


class Transfer:
    def __init__(self, library):
        self.library = library

    def setBulk(self, endpoint, content, callback):
        self.endpoint, self.content, self.callback = endpoint, content, callback

    def submit(self):
        if not self.library.attached:
            raise usb1.USBErrorNoDevice
        self.moved = b"" if self.endpoint & 0x80 else 0
        self.library.queues[self.endpoint >> 7].append(self)

    def getStatus(self):
        return usb1.TRANSFER_COMPLETED if self.library.attached else usb1.TRANSFER_NO_DEVICE

    def getEndpoint(self):
        return self.endpoint

    def getBuffer(self):
        return self.moved

    def getActualLength(self):
        return len(self.moved)


class Library:
    """The context, device and handle of ``usb1`` in one. Software learns of finished transfers every 0.5 ms."""

    def __init__(self, bus):
        self.bus, self.queues, self.attached, self.claimed = bus, (deque(), deque()), True, False
        self.descriptor = bus.control(0x80, 6, 0x100, length=18)

    def now(self):
        return self.bus.circuit.clocks / CLOCK_HZ

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def getDeviceIterator(self, skip_on_error):
        return [self] * self.attached

    def getVendorID(self):
        return int.from_bytes(self.descriptor[8:10], "little")

    def getProductID(self):
        return int.from_bytes(self.descriptor[10:12], "little")

    def getProduct(self):
        return self.bus.control(0x80, 6, 0x300 | self.descriptor[15], 0x409, 64)[2:].decode("utf-16-le")

    def open(self):
        return self

    def close(self):
        self.queues, self.claimed = (deque(), deque()), False

    def claimInterface(self, number):
        if self.claimed:
            raise usb1.USBErrorBusy
        self.claimed = True

    def clearHalt(self, endpoint):
        self.bus.control(2, 1, 0, endpoint)
        self.bus.toggles[endpoint] = 0

    def getTransfer(self):
        return Transfer(self)

    def handleEventsTimeout(self, seconds):
        (writes, reads), bus, done = self.queues, self.bus, []
        for _ in range(4 * self.attached):
            end = bus.circuit.clocks + MICROFRAME
            bus.token(SOF, end // MICROFRAME // 8 % 2048)
            # A transaction begins only if the longest one would end within the microframe.
            while (writes or reads) and end - bus.circuit.clocks > 650:
                if writes:
                    first = writes[0]
                    first.moved += 512 * bus.write(first.endpoint, first.content[first.moved : first.moved + 512])
                    done += [writes.popleft()] if first.moved >= len(first.content) else []
                if reads and end - bus.circuit.clocks > 650 and (content := bus.read(reads[0].endpoint)) is not None:
                    reads[0].moved += content
                    done += [reads.popleft()] if len(content) < 512 or len(reads[0].moved) >= reads[0].content else []
            bus.circuit.play(np.zeros(max(0, end - bus.circuit.clocks)))
        for transfer in done if self.attached else reads:
            transfer.callback(transfer)


def plug_in(patch, bus):
    """Puts ``bus`` where ``connect("usb")`` looks, with ``patch`` a function like setattr."""
    from flawgate.host.link.usb_port import UsbPort

    library = Library(bus)
    patch(usb1, "USBContext", lambda: library)
    patch(UsbPort, "now", staticmethod(library.now))
    return library
