"""The board's own USB port as a transport, through libusb."""

import time
from collections import deque
from contextlib import ExitStack, suppress
from typing import Any

import usb1

from ...boards.system_programs import install_hint
from ...gateware.link.protocol import USB_IN, USB_OUT, USB_PRODUCT, USB_PRODUCT_NAME, USB_VENDOR
from .transport import LinkError

_READS, _READ_BYTES = 8, 2**14
_REFUSALS = {
    usb1.USBErrorBusy: "the board is busy: close the other program that has it open",
    usb1.USBErrorAccess: "no permission to use the board: `flawgate doctor` says how to get it",
    usb1.USBErrorNotSupported: "the system has no driver for the board: on Windows, give it WinUSB",
}


class UsbPort:
    """Keeps several transfers under way in each direction, so that the bus never waits for Python."""

    name = "usb"
    window = 2**17
    slowness = 0.0
    now = staticmethod(time.monotonic)

    def __init__(self) -> None:
        self._arrived, self._spare, self._failed = list[bytes](), deque[Any](), False
        self._transfers: list[Any] = []
        with ExitStack() as opened:
            try:
                self._context = opened.enter_context(usb1.USBContext())
                self._handle = handle = _open_board(self._context)
                opened.callback(handle.close)
                handle.claimInterface(0)
                for endpoint in USB_OUT, USB_IN:
                    handle.clearHalt(endpoint)  # both ends begin again from DATA0
                for _ in range(_READS):
                    self._submit(self._transfer(), USB_IN, _READ_BYTES)
            except OSError as error:
                raise LinkError(f"usb: libusb is not installed. Install it with: {install_hint('libusb')}") from error
            except usb1.USBError as error:
                raise LinkError(f"usb: {_REFUSALS.get(type(error), f'cannot be opened ({error})')}") from error
            self._opened = opened.pop_all()

    def exchange(self, content: bytes, wait: bool) -> bytes:
        try:
            if content:
                self._submit(self._spare.popleft() if self._spare else self._transfer(), USB_OUT, content)
            self._context.handleEventsTimeout(0.005 if wait else 0)
        except usb1.USBError:
            self._failed = True
        if self._failed:
            raise LinkError("usb: the board is gone: it was reset, its cable was pulled or its power cut")
        arrived, self._arrived = self._arrived, []
        return b"".join(arrived)

    def close(self) -> None:
        self._failed = True
        with suppress(usb1.USBError):  # closing the handle cancels its transfers and waits for them
            self._opened.close()

    def _transfer(self) -> Any:
        self._transfers.append(self._handle.getTransfer())
        return self._transfers[-1]

    def _submit(self, transfer: Any, endpoint: int, content: bytes | int) -> None:
        transfer.setBulk(endpoint, content, callback=self._done)
        transfer.submit()

    def _done(self, transfer: Any) -> None:
        if self._failed or transfer.getStatus() != usb1.TRANSFER_COMPLETED:
            self._failed = True
        elif transfer.getEndpoint() == USB_OUT:
            self._spare.append(transfer)
        else:
            self._arrived.append(bytes(transfer.getBuffer()[: transfer.getActualLength()]))
            try:
                transfer.submit()
            except usb1.USBError:  # an exception cannot cross libusb
                self._failed = True


def _open_board(context: Any) -> Any:
    """Other devices share the test product number, so the name decides."""
    boards = []
    for device in context.getDeviceIterator(skip_on_error=True):
        if (device.getVendorID(), device.getProductID()) == (USB_VENDOR, USB_PRODUCT):
            boards += [device] * (device.getProduct() == USB_PRODUCT_NAME)
    if len(boards) != 1:
        trouble = f"{len(boards)} boards are attached: leave one" if boards else "no board is attached"
        raise LinkError(f"usb: {trouble}" + ("" if boards else ": check the cable, and that it is programmed"))
    return boards[0].open()
