"""Packets to and from the bytes on the wire."""

from zlib import crc32

from cobs import cobs

from ...gateware.link.protocol import CRC_BYTES

_SOUND = crc32(bytes(CRC_BYTES))
"""The CRC of any packet that ends in its own."""
_LONGEST = 2**16


def seal(packet: bytes) -> bytes:
    return cobs.encode(packet + crc32(packet).to_bytes(CRC_BYTES, "little")) + b"\0"


class Unsealer:
    """Cuts arriving bytes into packets, and drops those that are damaged."""

    def __init__(self) -> None:
        self._rest = b""

    def __call__(self, arrived: bytes) -> list[bytes]:
        *pieces, rest = (self._rest + arrived).split(b"\0")
        self._rest, packets = rest[-_LONGEST:], []
        for piece in filter(None, pieces):
            try:
                packet = cobs.decode(piece)
            except cobs.DecodeError:
                packet = b""
            if len(packet) > CRC_BYTES and crc32(packet) == _SOUND:
                packets.append(packet[:-CRC_BYTES])
        return packets
