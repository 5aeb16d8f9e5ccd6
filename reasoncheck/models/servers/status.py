"""What servers tell of their own capacity."""

import asyncio
import re

from reasoncheck.core.row import Json
from reasoncheck.models.servers.capacity import MOST, Capacity
from reasoncheck.models.servers.completion import count
from reasoncheck.models.servers.connection import Connection

_SECONDS_BETWEEN_LOOKS = 1


async def learn_capacity(connection: Connection, root: str, capacity: Capacity) -> None:
    """llama-server, SGLang and TGI say how many requests they take, and vLLM shows its queue."""
    pages = (connection.json_page(f"{root}/{name}") for name in ("props", "server_info", "info"))
    llama, sglang, tgi = await asyncio.gather(*pages)
    if slots := (
        count(llama.get("total_slots"))
        or _slots_of_sglang(sglang)
        or count(tgi.get("max_concurrent_requests"))
    ):
        capacity.know(slots)
    else:
        connection.watching = asyncio.create_task(_follow_queue(connection, root, capacity))


def _slots_of_sglang(info: Json) -> int | None:
    states = info.get("internal_states")
    each = (
        count(state.get("effective_max_running_requests_per_dp")) or 0
        for state in (states if isinstance(states, list) else ())
        if isinstance(state, dict)
    )
    return sum(each) or count(info.get("max_running_requests"))


async def _follow_queue(connection: Connection, root: str, capacity: Capacity) -> None:
    """While vLLM has a queue, keep little more in flight than it runs. Returns if it is no vLLM."""
    while "vllm:num_requests_waiting" in (metrics := await connection.page(f"{root}/metrics")):
        running, waiting = (_gauge(metrics, name) for name in ("running", "waiting"))
        capacity.ceiling = running + running // 4 + 1 if waiting and running else MOST
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
    capacity.ceiling = MOST


def _gauge(metrics: str, name: str) -> int:
    """Summed over the server's engines."""
    values = re.findall(rf"^vllm:num_requests_{name}(?:{{.*}})? (\d+)", metrics, re.MULTILINE)
    return sum(map(int, values))
