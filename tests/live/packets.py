"""Packets as the browser's own script reads them, under node."""

import base64
import json
import shutil
import subprocess

import pytest

from numviz.live import bundle

_READ = """
const chunks = [];
for await (const chunk of process.stdin) chunks.push(chunk);
const plain = (_, value) => (value instanceof Float64Array ? Array.from(value, String) : value);
for (const line of Buffer.concat(chunks).toString().split(" ")) {
  const bytes = new Uint8Array(Buffer.from(line, "base64"));
  console.log(JSON.stringify(await readPacket(bytes.buffer), plain));
}
"""


def read_all(packets):
    if not shutil.which("node"):
        pytest.skip("needs node")
    script = bundle.script(bundle.STATIC / "wire.js") + _READ
    text = b" ".join(map(base64.b64encode, packets))
    command = ["node", "--input-type=module", "-e", script]
    output = subprocess.run(command, input=text, capture_output=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def read(packet):
    return read_all([packet])[0]
