import pytest
import torch
from hypothesis import HealthCheck, settings

from numviz.cli import main
from numviz.losses import LOSSES, register_loss

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs CUDA")


@pytest.fixture
def cli(capsys):
    """Run `numviz ARGS…` in this process and return (exit status, stdout, stderr)."""

    def run(*args):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
        return (status, *capsys.readouterr())

    return run


@pytest.fixture
def register():
    yield lambda function, **options: register_loss("own", function, **options)
    LOSSES.pop("own", None)
