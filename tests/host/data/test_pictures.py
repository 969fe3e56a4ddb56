import pickle
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from flawgate.host import read_picture
from flawgate.host.data.pictures import Frames, read_header
from flawgate.models import FlawgateError

RANDOM = np.random.default_rng(0)
GREY = RANDOM.integers(0, 256, (20, 30), np.uint8)
COLOUR = RANDOM.integers(0, 256, (20, 30, 3), np.uint8)
DEEP_GREY = RANDOM.integers(0, 4096, (20, 30), np.uint16)
DEEP_COLOUR = RANDOM.integers(0, 65536, (20, 30, 3), np.uint16)


def assert_reads(path, expected):
    np.testing.assert_array_equal(read_picture(path), expected, strict=True)
    assert read_header(path)[:3] == (expected.shape[1], expected.shape[0], 8 * expected.itemsize)


def png_chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


@pytest.mark.parametrize(
    ("suffix", "samples"),
    [
        *((suffix, GREY) for suffix in (".png", ".bmp", ".tif", ".pgm")),
        *((suffix, COLOUR) for suffix in (".png", ".bmp", ".tif", ".ppm")),
        *((suffix, DEEP_GREY) for suffix in (".png", ".tif", ".pgm")),
        *((suffix, DEEP_COLOUR) for suffix in (".png", ".tif", ".ppm")),
    ],
)
def test_samples_come_back_as_they_were_saved(tmp_path, suffix, samples):
    path = tmp_path / f"pièce 1{suffix.upper()}"
    path.write_bytes(cv2.imencode(suffix, samples if samples.ndim == 2 else samples[..., ::-1])[1])
    assert_reads(path, samples)


def test_twelve_bit_pgm_is_not_stretched(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5\n# camera\n30 20\n4095\n" + DEEP_GREY.astype(">u2").tobytes())
    assert_reads(tmp_path / "a.pgm", DEEP_GREY)


def test_big_endian_tiff(tmp_path):
    Image.frombytes("I;16B", (30, 20), DEEP_GREY.astype(">u2").tobytes()).save(tmp_path / "a.tif")
    assert_reads(tmp_path / "a.tif", DEEP_GREY)


@pytest.mark.parametrize("mode", ["LA", "RGB", "RGBA"])
def test_grey_saved_as_colour_or_with_alpha_is_grey(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.png")
    assert_reads(tmp_path / "a.png", GREY)


def test_palette_gives_its_colours_and_not_their_numbers(tmp_path):
    palette = RANDOM.integers(0, 256, (256, 3), np.uint8)
    image = Image.fromarray(GREY)
    image.putpalette(palette.tobytes())
    image.save(tmp_path / "a.png", transparency=3)
    assert_reads(tmp_path / "a.png", palette[GREY])


@pytest.mark.parametrize(
    ("suffix", "samples"), [(".png", COLOUR), (".png", DEEP_GREY), (".tif", GREY), (".tif", DEEP_GREY)]
)
def test_exif_rotation_is_applied_once(tmp_path, suffix, samples):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(samples).save(tmp_path / f"a{suffix}", exif=exif)
    assert_reads(tmp_path / f"a{suffix}", np.rot90(samples, -1))


def test_jpeg_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 8
    Image.fromarray(GREY).save(tmp_path / "plain.jpg")
    Image.fromarray(GREY).save(tmp_path / "turned.jpg", exif=exif)
    assert_reads(tmp_path / "turned.jpg", np.rot90(read_picture(tmp_path / "plain.jpg")))


@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.9])
@pytest.mark.parametrize(
    ("suffix", "samples"),
    [
        *((suffix, GREY) for suffix in (".png", ".jpg", ".bmp", ".tif", ".pgm")),
        (".pgm", DEEP_GREY),
        (".png", DEEP_COLOUR),
    ],
)
def test_truncated_picture_is_refused_by_name(tmp_path, suffix, samples, kept):
    whole = cv2.imencode(suffix, np.concatenate([samples] * 10))[1]
    (tmp_path / f"cut{suffix}").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(FlawgateError, match=rf"cut\{suffix}: .*damaged"):
        read_picture(tmp_path / f"cut{suffix}")


@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(9000)], ids=["closed", "zeros"])
def test_jpeg_that_lost_its_second_half_is_refused(tmp_path, ending):
    whole = cv2.imencode(".jpg", np.tile(GREY, (4, 4)))[1].tobytes()
    (tmp_path / "a.jpg").write_bytes(whole[: len(whole) // 2] + ending)
    with pytest.raises(FlawgateError, match="cut short"):
        read_picture(tmp_path / "a.jpg")


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_jpeg_with_a_cameras_padding_is_read(tmp_path, mode):
    Image.fromarray(COLOUR).convert(mode).save(tmp_path / "a.jpg")
    (tmp_path / "b.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:-2] + bytes(40) + b"\xff\xd9 trailer")
    assert_reads(tmp_path / "b.jpg", read_picture(tmp_path / "a.jpg"))


def with_tag(content, tag, old, new):
    before, after = (struct.pack("<HHIH", tag, 3, 1, value) for value in (old, new))
    assert before in content
    return content.replace(before, after)


def test_deep_tiff_in_which_zero_is_white(tmp_path):
    (tmp_path / "a.tif").write_bytes(with_tag(cv2.imencode(".tif", DEEP_GREY)[1].tobytes(), 262, 1, 0))
    assert_reads(tmp_path / "a.tif", 65535 - DEEP_GREY)


def test_deep_colour_in_planes_is_refused(tmp_path):
    (tmp_path / "a.tif").write_bytes(with_tag(cv2.imencode(".tif", DEEP_COLOUR)[1].tobytes(), 284, 1, 2))
    with pytest.raises(FlawgateError, match="each 16-bit colour apart"):
        read_picture(tmp_path / "a.tif")


def test_png_with_a_flipped_bit_is_refused(tmp_path):
    content = cv2.imencode(".png", GREY, [cv2.IMWRITE_PNG_COMPRESSION, 0])[1]
    content[len(content) // 2] ^= 1
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(FlawgateError, match="damaged"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize("size", [(16385, 1), (11000, 11000), (60000, 60000)])
def test_oversized_picture_is_refused_from_its_header(tmp_path, size):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, 0, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b"") + png_chunk(b"IEND", b""))
    with pytest.raises(FlawgateError, match="beyond the limit"):
        read_picture(tmp_path / "a.png")


def test_further_pages_are_not_passed_over(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.tif", save_all=True, append_images=[Image.fromarray(255 - GREY)])
    with pytest.raises(FlawgateError, match="several pictures"):
        read_picture(tmp_path / "a.tif")


def test_float_samples_are_refused(tmp_path):
    Image.fromarray(GREY.astype(np.float32)).save(tmp_path / "a.tif")
    with pytest.raises(FlawgateError, match="floating-point"):
        read_picture(tmp_path / "a.tif")


def test_frames_slice_and_pickle_without_their_pixels(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    frames = pickle.loads(pickle.dumps(Frames((tmp_path / "absent.png", tmp_path / "a.png"), channels=3)[1:]))
    np.testing.assert_array_equal(list(frames), [np.dstack([GREY] * 3)])
