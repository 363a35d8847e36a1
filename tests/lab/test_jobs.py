import os
import sys
import tempfile
import time

import pytest

from numviz import lab
from numviz.errors import InputError
from numviz.jobs import JobQueue, State
from numviz.lab.jobs import worker
from numviz.lab.jobs.filling import fill, open_run
from numviz.lab.jobs.job import Job
from numviz.lab.jobs.order import MAX_UPLOAD_BYTES, Order
from numviz.lab.runs import run_from_bytes, run_to_bytes
from numviz.server.visitors import Upload

LONG = Order(decoders=("median", "nst-mall"), seeds=5, recipe=lab.Recipe(epochs=100, patience=100))


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def idle_queue(monkeypatch):
    """A queue whose jobs train nothing, and last until they are ended."""
    monkeypatch.setattr(Job, "work", lambda job: wait_for(lambda: not job.is_active))
    line = JobQueue()
    yield line
    for job in list(line._line):
        job.end(State.STOPPED)


def private(name):
    return Order(decoders=("median",), corpus=Upload(name, b"data"))


@pytest.mark.slow
def test_a_job_gives_what_training_in_this_process_gives(toy_file, quick):
    upload = Upload("toy.jsonl", toy_file.read_bytes())
    order = Order(decoders=("median", "digit"), seeds=2, recipe=quick, corpus=upload)
    job = JobQueue().submit(Job(order), "a")
    wait_for(lambda: not job.is_active)
    assert (job.state, job.message, job.runs_done) == (State.DONE, "", 4)

    corpus = lab.load_corpus(toy_file)
    results = list(lab.compare(corpus, ["digit"], [0, 1], recipe=quick))
    assert job.curves["digit", 1] == results[1].curve
    assert job.scores["digit"]["own"].log_mae == lab.score(*results).log_mae
    assert (
        job.first_seed("digit", "own").probe.decades()
        == lab.probe_neurons(run_from_bytes(job.saved_run("digit")), corpus.test).decades()
    )
    assert job.first_seed("median", "mode").probe is None
    filled = fill("As I say, the dog is [MASK] units.", quick, [job.saved_run("digit")])
    assert filled == [{"own": 25, "mode": 25, "median": 25}]


def test_an_uploaded_run_may_name_only_a_listed_model(toy):
    run = lab.train(toy, "dexp", recipe=lab.Recipe(epochs=1))
    assert open_run(run_to_bytes(run)).curve == run.curve
    run.recipe = lab.Recipe(encoder="some/folder")
    with pytest.raises(InputError, match="not among"):
        open_run(run_to_bytes(run))


@pytest.mark.slow
def test_a_bad_upload_fails_with_its_cause_and_the_next_job_can_be_cancelled():
    line = JobQueue()
    bad, long = line.submit(Job(private("notes.txt")), "a"), line.submit(Job(LONG), "b")
    assert (long.state, line.jobs_ahead(long)) == (State.WAITING, 1)
    wait_for(lambda: long.curves.get(("nst-mall", 0)))
    assert bad.state is State.FAILED
    assert "notes.txt has no usable row" in bad.message

    process = long._worker._process
    if sys.platform != "win32":
        assert os.getpriority(os.PRIO_PROCESS, process.pid) >= 10
    line.cancel("b")
    wait_for(lambda: not process.is_alive(), 10)
    assert (long.state, list(long.scores)) == (State.STOPPED, ["median"])


@pytest.mark.slow
def test_a_job_is_stopped_at_the_time_limit(monkeypatch):
    monkeypatch.setenv("NUMVIZ_TRAINING_SECONDS", "1")
    job = Job(LONG)
    job.work()
    assert (job.state, job.message) == (
        State.STOPPED,
        "Stopped at this server's limit of 1 s.",
    )


def test_a_worker_that_dies_is_reported():
    job = JobQueue().submit(Job(LONG), "a")
    wait_for(lambda: job._worker)
    job._worker._process.kill()
    wait_for(lambda: job.state is State.FAILED)
    assert "ended from outside" in job.message


def test_the_queue_is_short_and_a_visitor_has_one_place(idle_queue):
    jobs = [idle_queue.submit(Job(private(name)), name) for name in "abcde"]
    with pytest.raises(InputError, match="4 jobs are waiting"):
        idle_queue.submit(Job(private("f")), "f")
    assert [idle_queue.jobs_ahead(job) for job in jobs] == [0, 1, 2, 3, 4]
    replacement = idle_queue.submit(Job(private("b2")), "b")
    assert (jobs[1].state, idle_queue.jobs_ahead(replacement)) == (State.STOPPED, 4)
    idle_queue.cancel("a")
    wait_for(lambda: idle_queue.jobs_ahead(replacement) == 3)


def test_a_class_shares_one_job_but_never_an_upload(idle_queue):
    (shared,) = {idle_queue.submit(Job(LONG), f"student {k}") for k in range(60)}
    for k in range(59):
        idle_queue.cancel(f"student {k}")
    assert shared.is_active
    idle_queue.cancel("student 59")
    assert shared.state is State.STOPPED
    assert idle_queue.submit(Job(LONG), "a") is not shared
    assert idle_queue.submit(Job(private("x")), "b") is not idle_queue.submit(
        Job(private("x")), "c"
    )


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        (Order(decoders=tuple(lab.DECODERS)), "1 to 12 decoders"),
        (Order(decoders=("dexp",), seeds=6), "1 to 5 seeds"),
        (Order(decoders=("dexp",), recipe=lab.Recipe(epochs=101)), "1 to 100 epochs"),
        (Order(decoders=("dexp",), recipe=lab.PRESETS["paper"]), "frozen"),
        (Order(decoders=("dexp",), recipe=lab.Recipe(encoder="some/folder")), "not among"),
        (Order(decoders=("dexp",), test=Upload("big", bytes(MAX_UPLOAD_BYTES + 1))), "5 MB"),
    ],
)
def test_what_the_server_does_not_offer_is_refused(order, cause, idle_queue):
    with pytest.raises(InputError, match=cause):
        idle_queue.submit(Job(order), "a")


def test_the_operator_can_turn_training_off(idle_queue, monkeypatch):
    monkeypatch.setenv("NUMVIZ_TRAINING", "off")
    with pytest.raises(InputError, match="turned off"):
        idle_queue.submit(Job(LONG), "a")


def test_no_temporary_folder_gives_a_message(idle_queue, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(InputError, match="temporary folder"):
        idle_queue.submit(Job(LONG), "a")


def test_an_uploads_errors_and_notes_name_the_pages_controls():
    rows = "".join(f"Die Größe von Tür {n} ist [MASK];{n},250\n" for n in range(1, 30))
    data = f"text;value\n{rows}".encode("cp1252")
    with pytest.raises(InputError, match="“Decimal mark”") as refusal:
        worker.File("doors.csv", data, {}).read()
    corpus = worker.File("doors.csv", data, {"decimal": "comma"}).read()
    notes = " ".join(corpus.report())
    assert "“Encoding”" in notes and "--" not in f"{notes} {refusal.value}"
    named = worker.File("doors.csv", data, {"decimal": "comma", "encoding": "cp1252"})
    assert all("Größe" in row.text and row.value % 1 == 0.25 for row in named.read().train)
