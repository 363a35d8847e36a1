"""Skipping a test that needs a public model, only where the hub is out of reach."""

import functools

import pytest


@functools.cache
def _why_unreachable(model):
    import huggingface_hub

    try:
        huggingface_hub.hf_hub_download(model, "config.json")
    except huggingface_hub.errors.LocalEntryNotFoundError as error:
        return str(error)
    return None


def require_hub(model):
    """A wrong name, or a model that numviz cannot load, still fails the test."""
    pytest.importorskip("transformers")
    if reason := _why_unreachable(model):
        pytest.skip(reason)
