"""The package, installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from tests.support import ROOT, LiveFigure, running_app


def test_the_pins_lie_in_the_declared_ranges():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for name, ranges in (
        ("requirements.txt", project["dependencies"]),
        ("requirements-hf.txt", project["optional-dependencies"]["hf"]),
    ):
        lines = (ROOT / name).read_text().splitlines()
        pins = dict(line.partition(";")[0].split("==") for line in lines)
        wanted = {r.name: r.specifier for r in map(Requirement, ranges)}
        assert pins.keys() == wanted.keys()
        assert all(version in wanted[package] for package, version in pins.items())


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_the_app_and_draws(source, tmp_path, open_page):
    def python(*arguments, **options):
        subprocess.run([sys.executable, *arguments], check=True, cwd=tmp_path, **options)

    if source == "wheel":
        python("-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    # The dependencies come from this environment, and the package from the new folder.
    python("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target=site", package)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    python("-c", f"import numviz; assert numviz.__file__.startswith({str(tmp_path)!r})", env=env)
    command = [shutil.which("numviz", path=tmp_path / "site" / "bin")]
    subprocess.run([*command, "figures", "--only=1"], check=True, cwd=tmp_path, env=env)
    assert (tmp_path / "figures" / "figure-01.png").stat().st_size > 10_000

    serve = [*command, "app", "--no-browser", "--port={port}"]
    with running_app(serve, env=env, cwd=tmp_path) as app:
        page = open_page("landscape", app=app)
        assert LiveFigure(page, "fig1").download("PNG").startswith(b"\x89PNG")
        # Streamlit shows this button unless the packaged options were found.
        assert not page.get_by_role("button", name="Deploy").count()
        page.goto("about:blank")
