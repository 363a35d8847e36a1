import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from numviz.files import require_writable, write_atomically
from tests.support import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes and devices")


def test_a_link_is_followed_and_the_mode_is_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    link.symlink_to("real")
    write_atomically(link, b"first")
    real.chmod(0o600)
    write_atomically(link, iter([b"sec", b"ond"]))
    assert link.is_symlink() and real.read_bytes() == b"second"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_pipe_is_written_through(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    require_writable(pipe)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(pipe.read_bytes)
        write_atomically(pipe, b"rows")
    assert reading.result() == b"rows" and pipe.is_fifo()


def test_a_device_is_written_through(tmp_path):
    full = tmp_path / "full"
    try:
        os.mknod(full, stat.S_IFCHR | 0o600, os.makedev(1, 7))
        full.open("wb").close()
    except PermissionError:
        pytest.skip("needs the right to make a device")
    with pytest.raises(OSError) as failure:
        write_atomically(full, b"rows")
    assert (failure.value.errno, failure.value.filename) == (errno.ENOSPC, str(full))
    assert full.is_char_device()


def test_standard_output_stays_the_shells_file(tmp_path):
    script = "from numviz.files import write_atomically as w; w('/dev/stdout', b'rows')"
    with (tmp_path / "out").open("w+b") as out:
        subprocess.run([sys.executable, "-c", script], stdout=out, check=True, cwd=ROOT)
        assert out.read() == b"rows"


def test_a_failure_leaves_the_old_file(tmp_path):
    def pieces():
        yield b"half"
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / ("n" * 250)
    write_atomically(path, b"old")
    with pytest.raises(OSError, match="No space") as failure:
        write_atomically(path, pieces())
    assert failure.value.filename == str(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("name", ["file/below/out.csv", "."])
def test_the_early_check_names_the_path_and_leaves_nothing(tmp_path, name):
    (tmp_path / "file").touch()
    require_writable(tmp_path / "new" / "out.csv")
    with pytest.raises(OSError) as failure:
        require_writable(tmp_path / name)
    assert failure.value.filename == str(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
