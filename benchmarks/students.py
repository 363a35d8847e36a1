"""Visitors without a browser. Each holds a real Streamlit session, and asks what a browser asks."""

import asyncio
import random
import struct
from typing import Any

import aiohttp
import orjson
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

MOVES_ON_A_PAGE = 30


class Student:
    def __init__(self, http: aiohttp.ClientSession, url: str, seed: int, pages: list[str]) -> None:
        self.http, self.url, self.name, self.pages = http, url, str(seed), pages
        self.random = random.Random(seed)
        self.stops_asked = self.stops_got = self.bytes_got = 0

    async def arrive(self) -> None:
        self.socket = await self.http.ws_connect(
            self.url + "_stcore/stream", protocols=["streamlit"], max_msg_size=0
        )
        self.inbox: asyncio.Queue[bytes] = asyncio.Queue()
        self.listening = asyncio.create_task(self.listen())
        await self.open_page()

    async def listen(self) -> None:
        """Reading all the time also answers the server's pings, as a browser does."""
        async for message in self.socket:
            self.inbox.put_nowait(message.data)

    async def open_page(self) -> None:
        raise NotImplementedError

    async def move(self) -> None:
        raise NotImplementedError

    async def rerun(self, request: BackMsg) -> list[Any]:
        """Return the elements that the script run draws."""
        await self.socket.send_bytes(request.SerializeToString())
        elements = []
        while True:
            message = ForwardMsg.FromString(await asyncio.wait_for(self.inbox.get(), 120))
            if message.HasField("script_finished"):
                return elements
            if message.delta.new_element.HasField("exception"):
                raise RuntimeError(message.delta.new_element.exception.message)
            elements.append(message.delta.new_element)


class PlainStudent(Student):
    async def open_page(self) -> None:
        elements = await self.rerun(BackMsg(rerun_script={}))
        self.slider = next(element.slider.id for element in elements if element.HasField("slider"))

    async def move(self) -> None:
        request = BackMsg()
        widget = request.rerun_script.widget_states.widgets.add(id=self.slider)
        widget.double_array_value.data.append(self.random.randrange(10, 41) / 20)
        await self.rerun(request)


class LiveStudent(Student):
    """Every move takes a slider at random, so nearly every move needs a new sweep."""

    async def open_page(self) -> None:
        page = self.random.choice(self.pages)
        elements = await self.rerun(BackMsg(rerun_script={"page_name": page}))
        mounted = [e.bidi_component.json for e in elements if e.HasField("bidi_component")]
        self.figures = [spec for spec in map(orjson.loads, mounted) if "controls" in spec]
        self.moves_left = self.random.randrange(1, 2 * MOVES_ON_A_PAGE)
        for figure in self.figures:
            figure.update(values=figure["defaults"], held=None)
            await self.ask(figure, "chart", figure["values"])

    async def move(self) -> None:
        self.moves_left -= 1
        if self.moves_left < 0:
            await self.open_page()
        figure = self.random.choice(self.figures)
        values = figure["values"]
        slider = self.random.choice(
            [
                control
                for control in figure["controls"]
                if control["kind"] == "slider"
                and (not control["when"] or values[control["when"][0]] in control["when"][1])
            ]
        )
        name = slider["name"]
        if figure["held"] != name:
            others = {other: text for other, text in values.items() if other != name}
            sweep = await self.ask(figure, f"sweep/{name}", others)
            self.stops_asked += len(slider["stops"])
            self.stops_got += len(sweep["stops"])
            # Nobody lets go where the chart is only a message, as with an empty range.
            frames = zip(sweep["stops"], sweep["frames"], strict=True)
            drawable = [slider["stops"][stop] for stop, frame in frames if "error" not in frame]
            figure.update(held=name, drawable=drawable)
        figure["values"] = values | {name: self.random.choice(figure["drawable"])}
        chart = await self.ask(figure, "chart", figure["values"])
        if chart["values"] != figure["values"]:
            raise RuntimeError("The chart is not the one that was asked for.")

    async def ask(self, figure: dict[str, Any], route: str, values: dict[str, str]) -> Any:
        address = f"{self.url}numviz/figures/{figure['source']}/{route}"
        async with self.http.get(address, params=values | {"_visitor": self.name}) as response:
            response.raise_for_status()
            packet = await response.read()
        self.bytes_got += len(packet)
        return orjson.loads(packet[4 : 4 + struct.unpack_from("<I", packet)[0]])
