"""Where a server is, and the credentials that it is sent."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.secrets import HIDDEN, field_secrets, public_path, public_spec, spec_secrets

_CREDENTIAL = re.compile("key|token|secret|pass|auth|sig|code", re.IGNORECASE)
_AZURE = re.compile(r"azure|/openai/deployments/|/openai/v1|[?&]api-version=", re.IGNORECASE)


@dataclass(frozen=True)
class ServerAddress:
    """`origin` and `public` are safe to show. The rest is not.

    `withholds_key` says that the default key is not for this server, and so is not sent.
    """

    origin: str
    path: str = field(repr=False)
    is_azure: bool
    withholds_key: bool
    query: str = field(repr=False)
    proxy: str | None = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def public(self) -> str:
        return self.origin + public_path(self.path)

    @property
    def routing(self) -> list[str]:
        """The parts of the query that may choose the model. They are fit only to be hashed."""
        parts = (part.partition("=") for part in self.query.split("&"))
        return [
            f"{name}={value}" for name, _, value in parts if value and not _CREDENTIAL.search(name)
        ]


def read_address(options: ModelOptions) -> ServerAddress:
    """From `KIND:URL` and the environment. A user and password in the URL replace the key."""
    if HIDDEN in options.model:
        raise ModelError(
            f"part of {public_spec(options.model)} was left out of the run folder, since it may "
            "be a secret. Run the case with the whole URL in --rc-model."
        )
    url = _parse(options.model)
    proxy = _proxy(url)
    withholds_key = not (options.api_key_env or url.userinfo or _gets_default_key(url, proxy))
    key = "" if withholds_key else os.environ.get(options.key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(
            f"the key in {options.key_variable} holds a line break or a character outside ASCII. "
            "Set it again."
        )
    is_azure = _AZURE.search(f"{url} {options.key_variable}") is not None
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    if url.userinfo:
        basic = b64encode(f"{url.username}:{url.password}".encode()).decode()
        headers = {"Authorization": f"Basic {basic}"}
    elif key and is_azure and not key.startswith("eyJ"):  # an Entra ID token is a bearer's alone
        headers["api-key"] = key
    return ServerAddress(
        origin=f"{url.scheme}://{url.netloc.decode()}",
        path=url.raw_path.decode().partition("?")[0].rstrip("/"),
        query=url.query.decode(),
        proxy=proxy,
        is_azure=is_azure,
        withholds_key=withholds_key,
        headers=headers,
        secrets=(key, *spec_secrets(options.model), *field_secrets(options.request_fields)),
    )


def _proxy(url: httpx.URL) -> str | None:
    """Looked up once. aiohttp would do it in a thread for each request, and read .netrc too."""
    if proxy_bypass(url.netloc.decode()):
        return None
    proxy = getproxies().get(url.scheme) or getproxies().get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _gets_default_key(url: httpx.URL, proxy: str | None) -> bool:
    """Whether the key would reach only OpenAI, or would never leave this machine."""
    if url.scheme == "https" and f".{url.host}".endswith(".api.openai.com"):
        return True
    return _is_loopback(url.host) and (not proxy or _is_loopback(urlsplit(proxy).hostname or ""))


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _parse(spec: str) -> httpx.URL:
    try:
        url, public = _url_of(spec), _url_of(public_spec(spec))
        # They differ when part of a password would be taken for the host.
        if url.scheme in ("http", "https") and url.netloc == public.netloc and _has_host(url):
            return url
    except (httpx.InvalidURL, ValueError):
        pass  # its message may quote the password
    raise ModelError(
        f"{public_spec(spec)} does not name a server. Write {spec.partition(':')[0]}:http://"
        'HOST:PORT, with any "/", "?", "#" or "@" that is not a separator percent-encoded.'
    )


def _url_of(spec: str) -> httpx.URL:
    text = spec.partition(":")[2].strip()
    return httpx.URL(text if "://" in text else f"http://{text}")


def _has_host(url: httpx.URL) -> bool:
    return bool(url.host) and 0 <= (url.port or 0) < 2**16
