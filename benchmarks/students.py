"""Visitors without a browser. Each holds a real Streamlit session, and asks what a browser asks."""

import asyncio
import random
from typing import Any

import aiohttp
import orjson
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from numviz.live.wire import summary

MOVES_ON_A_PAGE = 30


class Student:
    pause = 2.0
    """Seconds from one move to the next."""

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
        mounted = [e.bidi_component.json for e in elements if e.bidi_component.json]
        self.figures = [spec for spec in map(orjson.loads, mounted) if "controls" in spec]
        self.moves_left = self.random.randrange(1, 2 * MOVES_ON_A_PAGE)
        for figure in self.figures:
            defaults = {control["name"]: control["default"] for control in figure["controls"]}
            figure.update(defaults=defaults, values=defaults | figure["start"], held=None)
            await self.ask(figure, "chart", figure["values"])

    async def move(self) -> None:
        self.moves_left -= 1
        if self.moves_left < 0:
            await self.open_page()
        figure = self.random.choice([figure for figure in self.figures if sliders(figure)])
        slider = self.random.choice(sliders(figure))
        name = slider["name"]
        if figure["held"] != name:
            drawable = await self.sweep(figure, slider) if slider["swept"] else slider["stops"]
            figure.update(held=name, drawable=drawable)
        figure["values"] = figure["values"] | {name: self.random.choice(figure["drawable"])}
        if not (slider["playable"] and slider["swept"]):  # Such a slider rests on its sweep.
            await self.release(figure)

    async def sweep(self, figure: dict[str, Any], slider: dict[str, Any]) -> list[str]:
        """Return the stops that have a chart. Nobody lets go where there is only a message."""
        others = {name: text for name, text in figure["values"].items() if name != slider["name"]}
        sweep = await self.ask(figure, f"sweep/{slider['name']}", others)
        self.stops_asked += len(slider["stops"])
        self.stops_got += len(sweep["stops"])
        return [slider["stops"][stop] for stop in sweep["stops"] if stop not in sweep["failed"]]

    async def release(self, figure: dict[str, Any]) -> None:
        chart = await self.ask(figure, "chart", figure["values"])
        if chart["values"] != figure["values"]:
            raise RuntimeError("The chart is not the one that was asked for.")

    async def ask(self, figure: dict[str, Any], route: str, values: dict[str, str]) -> Any:
        address = f"{self.url}numviz/figures/{figure['source']}/{route}"
        changes = {name: text for name, text in values.items() if text != figure["defaults"][name]}
        async with self.http.get(address, params=changes | {"_visitor": self.name}) as response:
            response.raise_for_status()
            packet = await response.read()
        self.bytes_got += len(packet)
        return summary(packet)


class TrainingStudent(LiveStudent):
    """On the playground. A move trains on new data, and fetches all its steps to play them."""

    pause = 20.0

    async def move(self) -> None:
        (figure,) = self.figures
        controls = {slider["name"]: slider for slider in sliders(figure)}
        new = {
            name: self.random.choice(controls[name]["stops"]) for name in ("seed", "span", "noise")
        }
        figure["values"] = figure["values"] | new | {"losses": "mall,ntl,msle,mse"}
        await self.release(figure)
        await self.sweep(figure, controls["step"])


def sliders(figure: dict[str, Any]) -> list[dict[str, Any]]:
    """Those that are on the screen."""
    return [
        control
        for control in figure["controls"]
        if control["kind"] == "slider"
        and not control["hidden"]
        and (not control["when"] or figure["values"][control["when"][0]] in control["when"][1])
    ]
