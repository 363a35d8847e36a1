import operator
import os
import subprocess
import sys
import threading

import psutil
import pytest

from numviz.errors import InputError
from numviz.processes import Worker, WorkerEnded
from tests.server import work
from tests.support import ROOT


def test_one_worker_serves_calls_streams_refusals_and_failures(capfd):
    with Worker(variables={"COLOUR": "teal"}) as worker:
        pid, colour, _ = worker.call(work.about_me)
        assert (pid != os.getpid(), colour) == (True, "teal")
        assert list(worker.stream(work.count, 3)) == [0, 1, 2, 3]
        with pytest.raises(InputError, match="That is no number"):
            worker.call(work.refuse)
        with pytest.raises(WorkerEnded, match="failed"):
            worker.call(operator.truediv, 1, 0)
        assert worker.call(work.about_me)[0] == pid
    assert not psutil.pid_exists(pid)
    assert "ZeroDivisionError" in capfd.readouterr().err


@pytest.mark.parametrize("cause", ["stopped", "timeout", "killed"])
def test_work_that_ends_early_says_why(cause):
    with Worker() as worker:
        pid = worker.call(os.getpid)
        ending = {"stopped": worker.stop, "killed": psutil.Process(pid).kill, "timeout": int}[cause]
        threading.Timer(0.1, ending).start()
        with pytest.raises(WorkerEnded) as ended:
            list(worker.stream(work.wait_for_ever, seconds=0.2 if cause == "timeout" else None))
        assert (ended.value.cause, worker.is_alive) == (cause, False)


def test_a_worker_does_not_rerun_the_script_and_ends_with_its_parent(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import time\nfrom numviz.processes import Worker\nfrom tests.server import work\n"
        "waiting = Worker().stream(work.wait_for_ever)\n"
        "print(next(waiting), flush=True)\ntime.sleep(600)\n"
    )
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, env=env) as parent:
        int(parent.stdout.readline())
        parent.kill()
        assert parent.communicate(timeout=60)[0] == b""  # The worker holds this pipe too.
