"""Picture files, as the samples that they store: nothing is scaled, and a damaged file is an error."""

import hashlib
import io
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from ...models.errors import FlawgateError, require
from ...models.vision.pixels import LONGEST_SIDE

SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pbm", ".pnm", ".webp", ".gif")
MOST_PIXELS = 100_000_000
LARGEST_FILE = 2**30
_TOO_LARGE = f"beyond the limit of {LONGEST_SIDE} a side and {MOST_PIXELS // 10**6} million pixels"
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "TIFF", "WEBP")
_GREY_MODES = ("1", "L", "LA", "I", "I;16", "I;16L", "I;16B")


class Header(NamedTuple):
    width: int
    height: int
    bits: int
    """8 or 16."""
    grey: bool
    """Stored as one channel. A picture stored as colour may still be grey."""


def is_picture(name: str | os.PathLike[str]) -> bool:
    return os.fspath(name).lower().endswith(SUFFIXES)


def read_header(path: Path) -> Header:
    with _explained(path), open(path, "rb") as file:
        image = _open(file)
        width, height = image.size
        # Pillow decodes a whole PNG to look for EXIF behind the pixels, and turns a TIFF's size itself.
        exif = Image.Image.getexif(image)
        if image.format != "TIFF" and exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
            width, height = height, width
        return Header(width, height, 16 if _is_deep(image) else 8, image.mode in _GREY_MODES)


def read_picture(path: str | os.PathLike[str], channels: int | None = None) -> NDArray[Any]:
    """uint8 or uint16, upright and without alpha: height × width if it is grey, else height × width × RGB.

    With ``channels`` 3, a grey picture is given as RGB too.
    """
    return PictureFile.read(path, channels).pixels()


@dataclass(frozen=True)
class PictureFile:
    """A picture that is read but not decoded, and so can go to a machine that lacks its file."""

    path: str | os.PathLike[str]
    content: bytes
    channels: int | None = None

    @staticmethod
    def read(path: str | os.PathLike[str], channels: int | None = None) -> "PictureFile":
        with _explained(path), open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            require(size <= LARGEST_FILE, f"the file is beyond the limit of {LARGEST_FILE >> 20} MiB")
            return PictureFile(path, file.read(size or LARGEST_FILE), channels)

    @property
    def fingerprint(self) -> bytes:
        return hashlib.sha256(self.content).digest()[:20] + bytes([self.channels or 0])

    def pixels(self) -> NDArray[Any]:
        samples = _decode(self.path, self.content)
        if self.channels == 3:
            return samples if samples.ndim == 3 else np.dstack([samples] * 3)
        if samples.ndim == 3 and all(np.array_equal(samples[..., 0], samples[..., other]) for other in (1, 2)):
            return np.ascontiguousarray(samples[..., 0])
        return samples


@dataclass(frozen=True)
class Frames(Sequence[NDArray[Any]]):
    """Pictures that are read one at a time, when asked for."""

    paths: tuple[Path, ...]
    channels: int | None = None

    def __len__(self) -> int:
        return len(self.paths)

    @overload
    def __getitem__(self, index: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: slice) -> "Frames": ...
    def __getitem__(self, index: int | slice) -> "NDArray[Any] | Frames":
        if isinstance(index, slice):
            return replace(self, paths=self.paths[index])
        return self.file(index).pixels()

    def file(self, index: int) -> PictureFile:
        return PictureFile.read(self.paths[index], self.channels)


def _decode(path: str | os.PathLike[str], content: bytes) -> NDArray[Any]:
    with _explained(path):
        image = _open(io.BytesIO(content))
        image.verify()  # a PNG's checksums, which decoding skips
        if image.format in ("JPEG", "MPO"):
            _verify_jpeg(content)
        image = _open(io.BytesIO(content))
        if _is_deep(image) and (image.format == "PPM" or image.mode not in _GREY_MODES):
            planar = _tag(image, ExifTags.Base.PlanarConfiguration) == 2
            require(not planar, "it stores each 16-bit colour apart; save it interleaved, or as PNG")
            return _decode_deep(content)
        ImageOps.exif_transpose(image, in_place=True)
        if not _is_deep(image):
            mode = "L" if image.mode in _GREY_MODES else "RGB"
            return np.asarray(image if image.mode == mode else image.convert(mode))
        samples = np.asarray(image)
        require(samples.min() >= 0 and samples.max() < 2**16, "its samples are not of 8 to 16 unsigned bits")
        zero_is_white = _tag(image, ExifTags.Base.PhotometricInterpretation) == 0
        return ~samples.astype(np.uint16) if zero_is_white else samples.astype(np.uint16)


def _open(file: BinaryIO) -> ImageFile.ImageFile:
    """Given a path, Pillow maps the file into memory, and then scrambles a TIFF that is turned on its side."""
    image = Image.open(file, formats=_FORMATS)
    width, height = image.size
    fits = max(width, height) <= LONGEST_SIDE and width * height <= MOST_PIXELS
    require(fits, f"the picture is {width} × {height}, {_TOO_LARGE}")
    require(image.mode != "F", "its samples are floating-point numbers; save it with 8 to 16 bits")
    # A JPEG's further pictures are previews of the first.
    single = image.format == "MPO" or not getattr(image, "is_animated", False)
    require(single, "it holds several pictures; save each in a file of its own")
    return image


@contextmanager
def _explained(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        # Pillow warns of odd metadata and of sizes within our own limit. What harms the pixels raises.
        with warnings.catch_warnings(action="ignore"):
            yield
    except FlawgateError as error:
        raise FlawgateError(f"{path}: {error}") from None
    except Image.DecompressionBombError:
        raise FlawgateError(f"{path}: the picture is {_TOO_LARGE}") from None
    except UnidentifiedImageError:
        raise FlawgateError(f"{path}: not a PNG, JPEG, BMP, TIFF or PGM picture, or a damaged one") from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError) as error:
        cause = getattr(error, "strerror", None)
        raise FlawgateError(
            f"{path}: cannot be read: {cause}" if cause else f"{path}: the picture is damaged or cut short ({error})"
        ) from error


def _verify_jpeg(content: bytes) -> None:
    """Where data is lost, Pillow paints grey and says nothing."""
    import simplejpeg

    try:
        simplejpeg.decode_jpeg(content, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        # Its other complaints are of padding and odd headers, which many cameras write.
        if re.search("premature|bad (huffman|arithmetic)|instead of RST", str(error), re.IGNORECASE):
            raise


def _tag(image: Any, tag: int) -> Any:
    return image.tag_v2.get(tag) if image.format == "TIFF" else None


def _is_deep(image: Any) -> bool:
    """Whether the file has more than 8 bits a sample. Pillow's mode hides that for colour."""
    if image.mode.startswith("I") or not image.tile:
        return image.mode.startswith("I")
    layout = image.tile[0].args
    if image.format == "PPM":
        return isinstance(layout, tuple) and isinstance(layout[-1], int) and layout[-1] > 255
    return ";16" in layout if image.format == "PNG" else 16 in (_tag(image, ExifTags.Base.BitsPerSample) or ())


def _decode_deep(content: bytes) -> NDArray[Any]:
    """Pillow cuts deep colour to 8 bits and stretches a deep PGM; OpenCV does neither, and applies EXIF itself."""
    import cv2

    samples = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if samples is None:
        raise ValueError("it does not decode")
    return samples if samples.ndim == 2 else np.ascontiguousarray(samples[..., 2::-1])
