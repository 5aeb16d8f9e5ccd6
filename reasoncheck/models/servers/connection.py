"""HTTP to one server: a deadline for each try, retries, and errors that hold no secret."""

import asyncio
import json
import math
import random
import re
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any, NamedTuple, TypeVar

import aiohttp
from yarl import URL

from reasoncheck.core.errors import ModelError, RequestError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.row import Json
from reasoncheck.models.secrets import hide
from reasoncheck.models.servers.address import ServerAddress
from reasoncheck.models.servers.capacity import Capacity
from reasoncheck.models.servers.completion import reply_behind
from reasoncheck.models.servers.openai_replies import joined_stream
from reasoncheck.models.servers.throttle import Throttle

T = TypeVar("T")

FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 60.0
CONNECT_TIMEOUT_S = 10.0
_SECONDS_FOR_A_PAGE = 5
_DETAIL_CHARACTERS = 300
_TRY_AGAIN = (408, 409, 425)
# In first waits: a rate limit is tried at least every 16 s, until nothing has passed for 2 minutes.
_RATE_LIMIT_DOUBLINGS = 5
_RATE_LIMIT_PATIENCE = 240
_CANNOT_CONNECT = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
)
_NO_PREFILL = "prefill is incompatible"  # a 500 of older llama.cpp, where a model thinks
_FLAGGED = re.compile(
    "flagged|moderation|guardrail|request blocked|content.?(policy|filter)", re.IGNORECASE
)


class HttpError(RequestError):
    def __init__(self, message: str, status: int = 0, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class RefusedError(HttpError):
    """The server answered that it will not run this request. Asking again would not help."""


class FailedError(HttpError):
    """No answer came. The fault may be this request's, or the server's."""


class TimedOutError(FailedError):
    pass


class UnreachableError(FailedError):
    pass


class RateLimitedError(FailedError):
    pass


class DeniedError(ModelError):
    """The server does not take the key, for this path at least."""


class _HttpAnswer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str


class Connection:
    """Use it from one event loop."""

    def __init__(self, address: ServerAddress, options: ModelOptions, capacity: Capacity) -> None:
        self._capacity = capacity
        self._address = address
        self._options = options
        self._throttle = Throttle()
        self._session: aiohttp.ClientSession | None = None
        self.watching: asyncio.Task[None] | None = None  # what reads a page now and then

    async def send(self, path: str, body: Json | None = None) -> Json:
        return await self.fetch(path, body, lambda data: data)

    async def fetch(self, path: str, body: Json | None, read: Callable[[Json], T]) -> T:
        """GET, or POST `body`, trying again after any fault but a time-out, also one in `read`.

        Raises `RefusedError`, `FailedError`, or `ModelError` if the server cannot be reached or
        refuses the key.
        """
        tries = 0
        while True:
            try:
                return read(await self._within_rate_limit(path, body))
            except (TimedOutError, RateLimitedError):
                raise
            except FailedError as error:
                if tries < self._options.retries:
                    await asyncio.sleep(wait_before_retry(tries, error.retry_after))
                    tries += 1
                elif isinstance(error, UnreachableError):
                    raise ModelError(f"{error} Check the URL, and that it is running.") from None
                else:
                    raise

    async def page(self, path: str) -> str:
        """The text of a page, or "" if the first try does not soon bring one."""
        try:
            async with asyncio.timeout(_SECONDS_FOR_A_PAGE):
                response = await self._exchange(path, None)
        except (FailedError, TimeoutError):
            return ""
        return response.text if response.status == 200 else ""

    async def json_page(self, path: str) -> Json:
        data = _parsed(await self.page(path))
        return data if isinstance(data, dict) else {}

    def quote(self, said: object) -> str:
        """The server's own words, made safe and short enough for an error message."""
        text = " ".join(hide(_message(said), self._address.secrets).split())
        text = "".join(filter(str.isprintable, text)).rstrip(".")
        return text if len(text) <= _DETAIL_CHARACTERS else text[:_DETAIL_CHARACTERS] + "…"

    async def aclose(self) -> None:
        if self.watching:
            self.watching.cancel()
        if self._session:
            await self._session.close()

    async def _within_rate_limit(self, path: str, body: Json | None) -> Json:
        """A rate limit shows that the server is alive, so waiting for it uses up no retry."""
        tries = 0
        while True:
            number = await self._throttle.wait()
            try:
                with self._capacity.in_flight():
                    data = self._read(await self._exchange(path, body))
            except RateLimitedError as error:
                asked = min(error.retry_after or 0, LONGEST_WAIT_S)
                if self._capacity.refused(is_news=self._throttle.slow_down(number, asked)):
                    self._throttle.lift()
                if self._throttle.seconds_limited > _RATE_LIMIT_PATIENCE * FIRST_WAIT_S:
                    raise
                doublings = min(tries, _RATE_LIMIT_DOUBLINGS)
                await asyncio.sleep(wait_before_retry(doublings, asked or None))
                tries += 1
            else:
                self._throttle.speed_up(number)
                return data

    def _open(self) -> aiohttp.ClientSession:
        tls = ssl.create_default_context() if self._address.origin.startswith("https") else True
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(connect=CONNECT_TIMEOUT_S),
            max_field_size=1 << 16,
        )
        return self._session

    async def _exchange(self, path: str, body: Json | None) -> _HttpAnswer:
        origin, query = self._address.origin, self._address.query
        request = (self._session or self._open()).request(
            "GET" if body is None else "POST",
            URL(f"{origin}{path}?{query}" if query else f"{origin}{path}", encoded=True),
            json=body,
            # Pages are read several at once, and would leave idle connections to go stale.
            headers=self._address.headers | ({"Connection": "close"} if body is None else {}),
            allow_redirects=False,
            proxy=self._address.proxy,
        )
        try:
            async with asyncio.timeout(self._options.timeout), request as response:
                text = await response.text(errors="replace")
                return _HttpAnswer(response.status, response.headers, text)
        except _CANNOT_CONNECT as error:
            cause = self._cause(error)
            raise UnreachableError(f"cannot reach the server at {origin}: {cause}.") from None
        except TimeoutError:
            raise TimedOutError(
                f"no reply came in {self._options.timeout:g} s. "
                "If the server is only slow, raise --rc-timeout or lower --rc-concurrency."
            ) from None
        except aiohttp.ClientError as error:
            cause = self._cause(error)
            raise FailedError(f"the connection to the server broke: {cause}.") from None

    def _cause(self, error: Exception) -> str:
        """Not the error's own text, which may hold the URL's query or a proxy's password."""
        said = getattr(error, "strerror", None) or getattr(error, "message", None)
        return self.quote(said if said and isinstance(said, str) else type(error).__name__)

    def _read(self, response: _HttpAnswer) -> Json:
        data = _parsed(response.text)
        status, is_success = response.status, 200 <= response.status < 300
        if is_success and isinstance(data, dict) and not data.get("error"):
            return data
        said = f"HTTP {status}: {self.quote(data) or 'no reason given'}"
        if status == 403 and _FLAGGED.search(response.text):
            raise RefusedError(f"the server's filter refused the prompt ({said}).", status)
        if status == 402 or (status == 429 and "insufficient_quota" in response.text):
            raise ModelError(
                f"the account at {self._address.origin} is out of credit ({said}). Add some, "
                f"or put another key in {self._options.key_variable}."
            )
        # OpenAI's answer to a request that no wait would make fit its tokens a minute.
        if status == 429 and "Request too large" not in said:
            message = f"the server's rate limit does not lift ({said}). Check the account's quota."
            raise RateLimitedError(message, status, retry_after(response.headers))
        if status in (401, 403):
            # A 401 often quotes part of the key, which no search for the whole key would find.
            raise DeniedError(self._denied("HTTP 401" if status == 401 else said))
        if 300 <= status < 400:
            raise ModelError(
                f"the server at {self._address.origin} redirects (HTTP {status}), and keys are "
                "not passed on. Give the URL that it redirects to."
            )
        is_final = status == 501 or _NO_PREFILL in said or reply_behind(said)
        if is_final or (400 <= status < 500 and status not in _TRY_AGAIN):
            raise RefusedError(f"the server refused the request ({said}).", status)
        if is_success and not isinstance(data, dict):
            raise RefusedError(f"the server's answer is not a JSON object ({said}).", status)
        raise FailedError(f"the server failed ({said}).", status, retry_after(response.headers))

    def _denied(self, said: str) -> str:
        if self._address.withholds_key:
            return (
                f"the server at {self._address.origin} wants a key ({said}). Unless you ask, "
                f"{self._options.key_variable} is sent only to OpenAI and to this machine. Name "
                "the variable that holds this server's key, as in --rc-api-key-env=MY_KEY."
            )
        cause = "refused the key" if self._address.headers else "wants a key"
        return (
            f"the server at {self._address.origin} {cause} ({said}). Put a valid key in "
            f"{self._options.key_variable}, or name another variable with --rc-api-key-env."
        )


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks for, as a number or as a date."""
    text = headers.get("Retry-After", "")
    then, now = parsedate_tz(text), parsedate_tz(headers.get("Date", ""))  # the clocks may differ
    with suppress(ValueError, OverflowError):
        start = mktime_tz(now) if now else time.time()
        seconds = mktime_tz(then) - start if then else float(text)
        return None if math.isnan(seconds) else max(seconds, 0.0)
    return None


def wait_before_retry(tries: int, asked: float | None) -> float:
    if asked is not None:
        return min(asked, LONGEST_WAIT_S)
    return min(FIRST_WAIT_S * 2.0 ** min(tries, 16), LONGEST_WAIT_S) * random.uniform(0.75, 1)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return joined_stream(text) or text


def _message(said: Any) -> str:
    if isinstance(said, list) and len(said) == 1:  # as Gemini sends it
        said = said[0]
    for key in ("error", "detail", "message", "msg"):
        if isinstance(said, dict) and said.get(key):
            said = said[key]
    return said if isinstance(said, str) else json.dumps(said)
