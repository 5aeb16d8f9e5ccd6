"""A real llama-server on loopback."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from urllib.request import Request, urlopen

from tests.support import needs


@contextmanager
def llama_server(model, log, *flags):
    """Yields the process, with the server's model spec as its `spec`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [needs.program("llama-server"), "--model", str(model), "--threads", "1"]
    command += ["--host", "127.0.0.1", "--port", str(port), *flags]
    with log.open("wb") as file:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    try:
        _wait_until_healthy(process, f"http://127.0.0.1:{port}/health", log)
        process.spec = f"openai:http://127.0.0.1:{port}/v1"
        yield process
    finally:
        process.kill()
        process.wait()


def fetch(url, body=None):
    """GET, or POST `body`, and give the JSON answer."""
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(url, data, {"Content-Type": "application/json"})) as response:
        return json.load(response)


def _wait_until_healthy(process, url, log):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            return fetch(url)
        time.sleep(0.05)
    raise RuntimeError(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")
