import os
import sqlite3
from contextlib import closing

import numpy as np
import psutil
import pytest
from PIL import Image

from flawgate.host.data.pictures import Frames
from flawgate.models import Camera, Measure
from flawgate.models.training import picture_cache, pictures
from flawgate.models.training.pictures import measure
from flawgate.models.vision import operators as op
from flawgate.models.vision.measures import Measures
from flawgate.models.workers import dismiss_workers

MEAN = Measures((Measure("mean", op.grey(Camera()), "mean"),))


def save(path, level):
    Image.fromarray(np.full((8, 8), level, np.uint8)).save(path)
    return path


@pytest.fixture
def frames(tmp_path):
    return Frames(tuple(save(tmp_path / f"{level}.bmp", level) for level in range(20)))


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache" / "measures.sqlite"


@pytest.fixture
def measured(frames, cache, monkeypatch):
    """Measures the frames, checks the words, and gives the places of those that did not come from the cache."""

    def run(source=MEAN):
        places, plain = [], Measures.survey
        with monkeypatch.context() as patch:
            patch.setattr(Measures, "survey", lambda *given, **more: places.append(given[2]) or plain(*given, **more))
            words, _ = measure(source, frames, cache, jobs=1)
        assert np.array_equal(words, source.words(frames))
        return places

    return run


def test_changed_file_is_noticed_though_its_size_and_time_are_the_same(measured, frames):
    assert len(measured()) == 20 and measured() == []
    before = frames.paths[7].stat()
    os.utime(save(frames.paths[7], 200), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert frames.paths[7].stat().st_size == before.st_size and measured() == [7]


def test_other_measures_have_entries_of_their_own(measured):
    other = Measures((Measure("mean", op.grey(Camera()), "maximum"),))
    assert len(measured()) == len(measured(other)) == 20 and measured() == []


def test_damaged_entry_is_measured_again(measured, cache):
    measured()
    with closing(sqlite3.connect(cache)) as database, database:
        database.execute("UPDATE pictures SET entry = zeroblob(length(entry)) WHERE rowid = 4")
    assert measured() == [3] and measured() == []


@pytest.mark.parametrize("kept", [10, 5000])
def test_damaged_cache_is_replaced(measured, cache, kept):
    measured()
    cache.write_bytes(cache.read_bytes()[:kept])
    assert len(measured()) == 20 and measured() == []


def test_cache_that_cannot_be_written_is_done_without(measured, cache):
    cache.parent.touch()
    assert len(measured()) == len(measured()) == 20


def test_full_cache_keeps_the_newest(measured, monkeypatch):
    monkeypatch.setattr(picture_cache, "LARGEST", 15 * 40)
    measured()
    assert measured() == [0, 1, 2, 3, 4]


def test_worker_processes_give_the_same_words_and_digests(frames, monkeypatch):
    monkeypatch.setattr(pictures, "SAMPLES_A_BATCH", 2**17)
    (words, digests), (alone, own) = (measure(MEAN, frames, jobs=jobs) for jobs in (2, 1))
    assert np.array_equal(words, alone) and digests == own and len(set(own)) == 20
    workers = psutil.Process().children()
    dismiss_workers()
    assert sum(not each.is_running() for each in workers) >= 2
