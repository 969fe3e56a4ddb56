"""NAME.flawgate: a zip of a JSON manifest and integer arrays. It names stages and never holds code."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import fields
from typing import Any

import numpy as np

from . import kinds
from .atomic import write_atomically
from .errors import FlawgateError, require
from .inspector import Inspector
from .stage import Node, Stage, in_order

FORMAT = 1
LARGEST = 512 * 2**20
"""Bytes that a model may unpack to."""
LARGEST_MANIFEST = 64 * 2**20


class _Unsupported(FlawgateError):
    """A whole file that this release does not open."""


def save(inspector: Inspector, path: str | os.PathLike[str]) -> None:
    write_atomically(path, to_bytes(inspector))


def to_bytes(inspector: Inspector) -> bytes:
    """The same inspector always gives the same bytes."""
    places = {node: place for place, node in enumerate(in_order([inspector.decision]))}
    members: dict[str, bytes] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, Node):
            return {"node": places[value]}
        if isinstance(value, np.ndarray):
            name = f"arrays/{len(members)}"
            members[name] = value.astype("<i8").tobytes()
            return {"array": name, "shape": value.shape}
        return [encode(item) for item in value] if isinstance(value, tuple) else value

    def describe(node: Node) -> dict[str, Any]:
        where = {"place": node.place, "pass": node.pass_number} if isinstance(node, Stage) else {}
        return {"kind": node.kind, **where, "fields": {name: encode(value) for name, value in node.parts().items()}}

    manifest = {
        "format": FORMAT,
        "hash": inspector.hash.hex(),
        "inspector": {field.name: encode(getattr(inspector, field.name)) for field in fields(inspector)},
        "nodes": [describe(node) for node in places],
    }
    members = {"manifest.json": json.dumps(manifest, indent=1, sort_keys=True).encode(), **members}
    require(sum(map(len, members.values())) <= LARGEST, f"the model is larger than {LARGEST >> 20} MiB")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, 0o644 << 16  # the same on every system
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def load(path: str | os.PathLike[str]) -> Inspector:
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except _Unsupported as error:
        raise FlawgateError(f"{path}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise FlawgateError(f"{path}: cannot be read: {error.strerror}") from None
    except (
        *(OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError),
        *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
    ) as error:
        raise FlawgateError(f"{path}: not a flawgate model, or a damaged one ({error})") from error


def _read(archive: zipfile.ZipFile) -> Inspector:
    if archive.getinfo("manifest.json").file_size > LARGEST_MANIFEST:
        raise _Unsupported(f"its manifest is larger than the limit of {LARGEST_MANIFEST >> 20} MiB")
    if sum(member.file_size for member in archive.infolist()) > LARGEST:
        raise _Unsupported(f"it unpacks to more than the limit of {LARGEST >> 20} MiB")
    manifest = json.loads(archive.read("manifest.json"))
    if manifest["format"] > FORMAT:
        raise _Unsupported(f"its format is {manifest['format']}, newer than this release's {FORMAT}: upgrade flawgate")
    nodes: list[Node] = []
    unread = set(archive.namelist())

    def decode(value: Any) -> Any:
        if isinstance(value, dict) and "node" in value:
            return nodes[value["node"]]
        if isinstance(value, dict):
            unread.remove(value["array"])  # each is read once, or the limit on size would not hold
            return np.frombuffer(archive.read(value["array"]), "<i8").reshape(value["shape"])
        return tuple(decode(item) for item in value) if isinstance(value, list) else value

    for entry in manifest["nodes"]:
        if entry["kind"] not in kinds.KINDS:
            raise _Unsupported(f'it has a stage "{entry["kind"]}" that this release lacks: upgrade flawgate')
        nodes.append(kinds.KINDS[entry["kind"]](**{name: decode(value) for name, value in entry["fields"].items()}))
    stored = dict(manifest["inspector"])
    inspector = Inspector(record=dict(stored.pop("record")), **{name: decode(value) for name, value in stored.items()})
    require(inspector.hash.hex() == manifest["hash"], "its content does not match its hash")
    return inspector
