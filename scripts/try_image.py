"""Run an unpacked image as `docker run --read-only --network none` would. See `check-image`."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

root, inspected, out = map(Path, sys.argv[1:])
config = json.loads(inspected.read_text())["Docker"]["config"]
user = int(config["User"])
DOWNLOAD = """
from urllib.request import urlopen
assert b"<title>" in urlopen("http://127.0.0.1:8501/landscape").read()
assert urlopen("http://127.0.0.1:8501/numviz/figures/fig1/download.png").read(4) == b"\\x89PNG"
"""


def inside(*command: str) -> subprocess.Popen[bytes]:
    def enter() -> None:
        os.chroot(root)
        os.chdir(config["WorkingDir"])
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)

    environment = dict(entry.split("=", 1) for entry in config["Env"])
    return subprocess.Popen(["/usr/bin/env", *command], env=environment, preexec_fn=enter)


def check(claim: str, holds: bool) -> None:
    print("ok:" if holds else "FAILED:", claim, flush=True)
    if not holds:
        sys.exit(1)


out.mkdir()
os.chown(out, user, user)
(root / "out").mkdir()
for words in (
    ["ip", "link", "set", "lo", "up"],
    ["mount", "--bind", root, root],
    ["mount", "-o", "remount,bind,ro", root],
    ["mount", "-t", "tmpfs", "tmpfs", root / "tmp"],
    ["mount", "--rbind", "/dev", root / "dev"],
    ["mount", "--rbind", "/proc", root / "proc"],
    ["mount", "--bind", out, root / "out"],
):
    subprocess.run(words, check=True)

check("the user is not root", user != 0)
check("the root is read-only", inside("touch", "/var/tmp/probe").wait() != 0)
health = config["Healthcheck"]["Test"][1:]
started, server = time.monotonic(), inside(*config["Entrypoint"], *config["Cmd"])
try:
    check("unhealthy before the warm-up", inside(*health).wait() != 0)
    while inside(*health).wait() and server.poll() is None and time.monotonic() - started < 180:
        time.sleep(2)
    check(f"healthy after {time.monotonic() - started:.0f} s", inside(*health).wait() == 0)
    check("serves a page and an image", inside("python", "-c", DOWNLOAD).wait() == 0)
    server.terminate()
    check("stops on SIGTERM with status 0", server.wait(10) == 0)
finally:
    server.kill()
status = inside(*config["Entrypoint"], "figures", "--out", "/out").wait()
check("writes the figures to a mount", status == 0 and len(list(out.glob("*.png"))) == 11)
