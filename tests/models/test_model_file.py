import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from picture_models import inspector_of, noise
from random_inspectors import random_inspector, values_of

from flawgate.models import Camera, FlawgateError, Inspector, find_recipe, model_file
from flawgate.models.atomic import write_atomically
from flawgate.models.recipes import BUILT_IN

SOME = random_inspector(np.random.default_rng(0))


def rewritten(path, change):
    """A model file whose members ``change`` has edited."""
    with zipfile.ZipFile(io.BytesIO(model_file.to_bytes(SOME))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


@given(st.integers(0, 10_000))
def test_a_model_comes_back_whole_and_saves_to_the_same_bytes(tmp_path_factory, seed):
    chance, path = np.random.default_rng(seed), tmp_path_factory.mktemp("model") / "é.flawgate"
    inspector = random_inspector(chance).but(record={"note": ["ünï", 0.1]}, frame_size=(3, 4))
    inspector.save(path)
    loaded, features = Inspector.load(path), values_of(chance, inspector.source, 20)
    assert np.array_equal(loaded.decide(features), inspector.decide(features))
    assert (loaded.record, loaded.frame_size) == (inspector.record, (3, 4))
    assert model_file.to_bytes(loaded) == path.read_bytes()


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_recipe_can_be_stored(tmp_path, name):
    inspector = inspector_of(find_recipe(name, Camera(channels=3), readers=True).source.measures[::-7])
    inspector.save(tmp_path / "model")
    frames = noise((64, 64, 3))
    assert np.array_equal(Inspector.load(tmp_path / "model").features(frames), inspector.features(frames))


@given(st.data())
def test_a_damaged_file_is_refused_or_unharmed(tmp_path_factory, data):
    content, path = bytearray(model_file.to_bytes(SOME)), tmp_path_factory.mktemp("model") / "hurt.flawgate"
    place = data.draw(st.integers(0, len(content) - 1))
    content[place] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[: data.draw(st.sampled_from([place, None]))])
    try:
        assert Inspector.load(path).hash == SOME.hash
    except FlawgateError as error:
        assert "hurt.flawgate" in str(error)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(format=2), "newer than this release's 1"),
        (
            lambda manifest, _: manifest["nodes"][0].update(kind="os.system"),
            'stage "os.system" that this release lacks',
        ),
        (lambda manifest, _: manifest["inspector"]["labels"].reverse(), "does not match its hash"),
        (lambda manifest, _: manifest.pop("nodes"), "damaged"),
        (lambda _, members: members.update({"arrays/0": b"short"}), "damaged"),
        (lambda _, members: members.update(padding=bytes(2**21)), "more than the limit of 1 MiB"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(tmp_path, monkeypatch, change, cause):
    monkeypatch.setattr(model_file, "LARGEST", 2**20)
    with pytest.raises(FlawgateError, match=f"odd.flawgate: .*{cause}"):
        Inspector.load(rewritten(tmp_path / "odd.flawgate", change))


def test_a_write_that_fails_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(FlawgateError, match="taken: cannot be written"):
        write_atomically(tmp_path / "taken", b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
