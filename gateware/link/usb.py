"""A high-speed USB device that is a byte pipe, made from LUNA's bulk endpoints."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from luna.gateware.usb.usb2.device import USBDevice
from luna.gateware.usb.usb2.endpoints.stream import USBStreamInEndpoint, USBStreamOutEndpoint
from usb_protocol.emitters import DeviceDescriptorCollection

from .protocol import USB_IN, USB_OUT, USB_PACKET, USB_PRODUCT, USB_PRODUCT_NAME, USB_VENDOR
from .streams import BYTES

GATHER_BITS = 13
"""Replies gather for 2¹³ clocks, about a microframe, so that the host need not take them one by one."""


class UsbBytes(wiring.Component):
    """Gives the host's bytes on ``o`` and sends it those of ``i``, in the 60 MHz domain ``usb``.

    ``bus`` is a ULPI or UTMI port. While ``o`` stalls, the device answers NAK.
    """

    i: Any
    o: Any

    def __init__(self, bus: Any) -> None:
        self._bus = bus
        super().__init__({"i": In(BYTES), "o": Out(BYTES)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.device = device = USBDevice(bus=self._bus)
        device.always_fs, device.data_clock = False, 60e6  # LUNA takes a bare UTMI port for a full-speed one
        device.add_standard_control_endpoint(_descriptors())
        inward = USBStreamOutEndpoint(endpoint_number=USB_OUT, max_packet_size=USB_PACKET, buffer_size=2047)
        outward = USBStreamInEndpoint(endpoint_number=USB_IN & 0x7F, max_packet_size=USB_PACKET)
        device.add_endpoint(inward)
        device.add_endpoint(outward)
        m.d.comb += [
            device.connect.eq(1),
            self.o.valid.eq(inward.stream.valid),
            self.o.payload.eq(inward.stream.payload),
            inward.stream.ready.eq(self.o.ready),
        ]

        # A spare zero between two replies means nothing to the host, and carries the end of the transfer.
        age, between, sending = Signal(GATHER_BITS + 1), Signal(), outward.stream
        with m.If(age.any() & ~age[-1]):
            m.d.usb += age.eq(age + 1)
        with m.If(age[-1] & between):
            m.d.comb += [sending.valid.eq(1), sending.last.eq(1)]
            with m.If(sending.ready):
                m.d.usb += age.eq(0)
        with m.Else():
            m.d.comb += [sending.valid.eq(self.i.valid), sending.payload.eq(self.i.payload)]
            m.d.comb += self.i.ready.eq(sending.ready)
            with m.If(self.i.valid & self.i.ready):
                m.d.usb += between.eq(self.i.payload == 0)
                with m.If(age == 0):
                    m.d.usb += age.eq(1)
        return m


def _descriptors() -> DeviceDescriptorCollection:
    descriptors = DeviceDescriptorCollection()
    with descriptors.DeviceDescriptor() as device:
        device.idVendor, device.idProduct, device.iProduct = USB_VENDOR, USB_PRODUCT, USB_PRODUCT_NAME
        device.bNumConfigurations = 1
    with descriptors.ConfigurationDescriptor() as configuration, configuration.InterfaceDescriptor() as interface:
        interface.bInterfaceNumber = 0
        for address in USB_OUT, USB_IN:
            with interface.EndpointDescriptor() as endpoint:
                endpoint.bEndpointAddress, endpoint.wMaxPacketSize, endpoint.bInterval = address, USB_PACKET, 0
    return descriptors
