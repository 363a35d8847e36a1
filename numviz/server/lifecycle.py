"""What `st.App` needs beside the pages: our routes, and start-up and shutdown."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route
from streamlit.runtime import Runtime

from numviz.server import api, assets, memory, models
from numviz.server.visitors import STORE
from numviz.server.warm_up import warm_up
from numviz.tokenizers import hub

TIDY_SECONDS = 20


def routes() -> list[Route]:
    """Ours live under Streamlit's base path, if there is one."""
    base = st.get_option("server.baseUrlPath").strip("/")
    return api.routes(f"/{base}/numviz" if base else "/numviz")


def middleware() -> list[Middleware]:
    return [Middleware(assets.Assets)]


@contextlib.asynccontextmanager
async def lifespan(_app: Any) -> AsyncIterator[None]:
    """The port opens only after the warm-up, so a health check waits for it too."""
    hub.ask_before_downloads()
    assets.warm_up()
    warm_up()
    tidying = asyncio.create_task(_keep_tidy())
    try:
        yield
    finally:
        tidying.cancel()
        api.images.close()
        api.second_core.close()
        models.cancel_all()


async def _keep_tidy() -> None:
    """Give back the memory of expired sweeps, ended sessions and visitors who have left."""
    while True:
        await asyncio.sleep(TIDY_SECONDS)
        api.sweeps.expire()
        api.second_core.leave_if_idle()
        _drop_ended_sessions()
        await asyncio.to_thread(STORE.drop_abandoned)
        if not (api.quick_lane.length or api.second_core.is_running):  # It would stall a class.
            await asyncio.to_thread(memory.give_back)


def _drop_ended_sessions() -> None:
    """Streamlit frees them, and their uploads, only when the next visitor leaves."""
    runtime: Any = Runtime.instance()
    # It has no public call for this. If these names change, they are merely freed later.
    with contextlib.suppress(AttributeError):
        for _, ended in runtime._session_mgr._session_storage._cache.expire():
            # Emptied by hand, because Streamlit's main loop still points to the last one.
            ended.session.shutdown()
            ended.session.session_state.clear()
