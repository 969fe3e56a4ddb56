"""A cluster on loopback, whose workers cannot open the client's files."""

import os
import signal
import socket
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from threading import Event, Thread

import pytest
from command_line import flawgate
from distributed import Client, LocalCluster, WorkerPlugin
from threadpoolctl import threadpool_info, threadpool_limits
from training_tables import draw_table, train_table

from flawgate.boards import Report, bitstream
from flawgate.host import train, training
from flawgate.host.synthetic import write_parts
from flawgate.models import FlawgateError, Resources, cluster, dask_cluster
from flawgate.models.cell_recipe import cell_score
from flawgate.models.model_file import to_bytes
from flawgate.models.progress import shown_by
from flawgate.models.training import pictures
from flawgate.models.workers import spread


def on_loopback(workers):
    pageless = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=pageless,
        memory_limit=None,
        silence_logs=100,
    )


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    return tmp_path_factory.mktemp("client")


@pytest.fixture(scope="module")
def client(disk):
    class Elsewhere(WorkerPlugin):
        def setup(self, worker):
            def refuse(event, arguments):
                if event == "open" and str(arguments[0]).startswith(str(disk)):
                    raise FileNotFoundError(2, "not on this machine")

            sys.addaudithook(refuse)
            threadpool_limits(2)

    with on_loopback(2) as local, Client(local, set_as_default=False) as client:
        client.register_plugin(Elsewhere())
        yield client


@pytest.fixture(autouse=True)
def on_the_clients_disk(disk, monkeypatch):
    """Each training gets an empty cache, so that its pictures are measured."""
    monkeypatch.setattr(tempfile, "tempdir", str(disk))
    monkeypatch.setattr(training, "user_cache_path", lambda name: disk / tempfile.mkdtemp())
    monkeypatch.setattr(pictures, "SAMPLES_A_BATCH", 2**19)


@pytest.fixture(scope="module")
def parts(disk):
    return write_parts(disk / "parts", good=40, flawed=24, size=(48, 48))


@pytest.fixture(scope="module")
def table(disk):
    rows, labels = draw_table({"good": 150, "dent": 50}, columns=4, shift=3)
    rows.assign(label=labels).to_csv(disk / "parts.csv", index=False)
    return disk / "parts.csv"


@contextmanager
def stopping_a_worker(client, during):
    """At the first result of each task in ``during``, kills the worker that has most left to do. It is replaced."""
    stopped = []

    @contextmanager
    def display(title, total):
        def advance(steps):
            if title in during and title not in stopped:
                held, running = client.has_what(), client.processing()
                busiest = max(running, key=lambda worker: (len(running[worker]), len(held.get(worker, ()))))
                os.kill(client.run(os.getpid, workers=[busiest])[busiest], signal.SIGKILL)
                stopped.append(title)

        yield advance

    with shown_by(display):
        yield
    assert stopped == during


def test_table_gives_the_same_bytes(client, table, tmp_path):
    here, there, options = tmp_path / "here", tmp_path / "there", ("--folds", 3, "--loss", "squared")
    assert flawgate("train", table, "-o", here, "--jobs", 1, *options).status == 0
    assert flawgate("train", table, "-o", there, "--scheduler", client.scheduler.address, *options).status == 0
    assert there.read_bytes() == here.read_bytes()
    with cluster(client.scheduler.address), stopping_a_worker(client, ["Training"]):
        assert to_bytes(train(table, folds=3, loss="squared")) == here.read_bytes()


def test_pictures_give_the_same_bytes_though_workers_are_stopped(client, parts, tmp_path):
    here = train(parts, folds=3, jobs=1)
    assert any(map(cell_score, here.source.measures))
    with cluster(client.scheduler.address):
        with stopping_a_worker(client, ["Measuring pictures", "Learning to score cells"]):
            assert to_bytes(train(parts, folds=3)) == to_bytes(here)
    here.save(model := tmp_path / "parts.flawgate")
    for command in ("predict", model, parts / "spot", "--json"), ("evaluate", model, parts, "--json"):
        assert flawgate(*command, "--scheduler", client.scheduler.address).json == flawgate(*command).json


def test_workers_cannot_read_the_clients_files(client, table):
    with cluster(client.scheduler.address), pytest.raises(FlawgateError, match="not on this machine"):
        list(spread([table.read_bytes], 1))


def test_damaged_picture_is_named(client, disk):
    folder = write_parts(disk / "damaged", good=6, flawed=6)
    damaged = max((folder / "spot").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-200])
    outcome = flawgate("train", folder, "-o", disk / "m.flawgate", "--scheduler", client.scheduler.address)
    assert outcome.status == 1 and f"{damaged}: the picture is damaged" in outcome.err


def test_placements_run_on_the_cluster(client, tmp_path, monkeypatch):
    def place(files, board, seed):
        fmax = {1: 23.5, 2: 23.9, 3: 24.5}[seed]
        report = Report(Resources(), {"core": (fmax, 24)})
        return bitstream.Placed(report, seed, b"%d" % os.getpid(), b"", b"bits" * (fmax >= 24))

    monkeypatch.setattr(bitstream, "_place", place)
    monkeypatch.setattr(bitstream, "synthesise", lambda folder, _: (folder / "top.json").touch())
    monkeypatch.setattr(bitstream, "cache_folder", lambda: tmp_path)
    train_table(*draw_table(columns=2), method="rules3").save(model := tmp_path / "m.flawgate")
    options = "--board", "icebreaker", "--scheduler", client.scheduler.address, "--json"
    assert flawgate("build", model, "-o", tmp_path, *options).json["seed"] == 3
    assert int((tmp_path / "m.build.log").read_text()) in client.run(os.getpid).values()


def test_worker_with_another_release_is_refused(client, monkeypatch):
    releases = dask_cluster._releases() | {"numpy": "1.0"}
    monkeypatch.setattr(dask_cluster, "_releases", lambda: releases)
    with pytest.raises(FlawgateError, match=r"a worker has numpy .*, and this machine 1\.0"):
        with cluster(client.scheduler.address):
            pass


def test_address_of_a_worker_or_a_web_page_is_refused(client):
    for address in next(iter(client.nthreads())), f"127.0.0.1:{client.cluster.scheduler.http_server.port}":
        with pytest.raises(FlawgateError, match="no Dask scheduler"), cluster(address, patience=1):
            pass


def test_cluster_without_workers_says_so():
    with on_loopback(0) as empty, pytest.raises(FlawgateError, match=r"no worker for 1 s.*dask worker"):
        with cluster(empty.scheduler_address, patience=1):
            pass


def test_scheduler_that_is_lost_in_mid_run_is_reported():
    with on_loopback(0) as lost, Client(lost.scheduler_address, timeout=1, set_as_default=False) as client:

        def calls():
            lost.close()
            yield int

        with pytest.raises(FlawgateError, match="the cluster failed"):
            list(dask_cluster.DaskCluster(client, "there", 30).results(calls()))


@pytest.mark.parametrize("listens", [False, True])
def test_scheduler_that_does_not_answer_is_named(listens, table, tmp_path, monkeypatch):
    monkeypatch.setattr(dask_cluster, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listens:
            deaf.listen()
        address = "tcp://{}:{}".format(*deaf.getsockname())
        outcome = flawgate("train", table, "-o", tmp_path / "m.flawgate", "--scheduler", address)
    assert outcome.status == 1 and f"{address}: no Dask scheduler can be reached" in outcome.err


@pytest.mark.parametrize(
    "address", ["", "abacus://127.0.0.1:0", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:70000", ":0"]
)
def test_malformed_address_is_refused(address):
    with pytest.raises(FlawgateError, match="needs an address such as"), cluster(address):
        pass


def test_missing_dask_says_how_to_install_it(table, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, dask_cluster.__name__)
    outcome = flawgate("train", table, "-o", tmp_path / "m.flawgate", "--scheduler", "tcp://127.0.0.1:0")
    assert outcome.status == 1 and "pip install 'flawgate[dask]'" in outcome.err


def test_call_keeps_one_thread_when_an_earlier_one_in_its_process_ends():
    first_runs, second_runs = Event(), Event()

    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    def second():
        second_runs.set()
        first.join()
        return blas_threads()

    with threadpool_limits(2):
        before = blas_threads()
        first = Thread(target=partial(list, spread([lambda: (first_runs.set(), second_runs.wait())], 1)))
        first.start()
        first_runs.wait()
        assert list(spread([second], 1)) == [{1}] and blas_threads() == before
