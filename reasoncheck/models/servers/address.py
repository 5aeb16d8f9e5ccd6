"""Where a server is, and the credentials that it is sent."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

from yarl import URL

from reasoncheck.core.errors import ModelError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.models.secrets import HIDDEN, field_secrets, public_path, public_spec, spec_secrets

_CREDENTIAL = re.compile("key|token|secret|pass|auth|sig|code", re.IGNORECASE)
_DEFAULT_PORTS = {"http": 80, "https": 443}
_UNESCAPED = "!$%&'()*+,/:;=?@[\\]^|"
_AZURE = re.compile(r"azure|/openai/deployments/|/openai/v1|[?&]api-version=", re.IGNORECASE)


class ServerAddress:
    """From `KIND:URL` and the environment. A user and password in the URL replace the key.

    `origin` and `public` are safe to show. The rest is not.
    `withholds_key` says that the default key is not for this server, and so is not sent.
    """

    def __init__(self, options: ModelOptions) -> None:
        url = _parse(options.model)
        netloc, self.path, self.query = _as_typed(url, _text_of(options.model))
        self.origin = f"{url.scheme}://{netloc}"
        self.public = self.origin + public_path(self.path)
        self.proxy = None if proxy_bypass(netloc) else _proxy(url.scheme)
        self.is_azure = _AZURE.search(f"{url} {options.key_variable}") is not None
        has_user = bool(url.user or url.password)
        is_asked_for = options.api_key_env or has_user
        self.withholds_key = not (is_asked_for or _gets_default_key(url, self.proxy))
        key = "" if self.withholds_key else os.environ.get(options.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(
                f"the key in {options.key_variable} holds a line break or a character outside "
                "ASCII. Set it again."
            )
        self.secrets = (key, *spec_secrets(options.model), *field_secrets(options.request_fields))
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        if has_user:
            basic = b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
            self.headers = {"Authorization": f"Basic {basic}"}
        elif key and self.is_azure and not key.startswith("eyJ"):  # Entra ID's are for a bearer
            self.headers["api-key"] = key

    @property
    def routing(self) -> list[str]:
        """The parts of the query that may choose the model. They are fit only to be hashed."""
        parts = (part.partition("=") for part in self.query.split("&"))
        return [
            f"{name}={value}" for name, _, value in parts if value and not _CREDENTIAL.search(name)
        ]


def _proxy(scheme: str) -> str | None:
    """Looked up once. aiohttp would do it in a thread for each request, and read .netrc too."""
    proxy = getproxies().get(scheme) or getproxies().get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _gets_default_key(url: URL, proxy: str | None) -> bool:
    """Whether the key would reach only OpenAI, or would never leave this machine."""
    if url.scheme == "https" and f".{url.host}".endswith(".api.openai.com"):
        return True
    return _is_loopback(url.host) and (not proxy or _is_loopback(URL(proxy).host))


def _is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def _parse(spec: str) -> URL:
    if HIDDEN in spec:
        raise ModelError(
            f"part of {public_spec(spec)} was left out of the run folder, since it may "
            "be a secret. Run the case with the whole URL in --rc-model."
        )
    with suppress(ValueError):  # whose message may quote the password
        url, public = URL(_text_of(spec)), URL(_text_of(public_spec(spec)))
        # They differ when part of a password would be taken for the host.
        if url.scheme in _DEFAULT_PORTS and url.host and url.origin() == public.origin():
            return url
    raise ModelError(
        f"{public_spec(spec)} does not name a server. Write {spec.partition(':')[0]}:http://"
        'HOST:PORT, with any "/", "?", "#" or "@" that is not a separator percent-encoded.'
    )


def _text_of(spec: str) -> str:
    text = spec.partition(":")[2].strip()
    return text if "://" in text else f"http://{text}"


def _as_typed(url: URL, text: str) -> tuple[str, str, str]:
    """The host and port, the path and the query. yarl would respell them, and change cache keys."""
    typed = URL(text, encoded=True)
    netloc = f"[{typed.raw_host}]" if ":" in str(url.host) else str(url.raw_host)
    if typed.explicit_port not in (None, _DEFAULT_PORTS.get(text.partition(":")[0])):
        netloc += f":{typed.explicit_port}"
    path = URL("/." + quote(typed.raw_path, _UNESCAPED), encoded=True)
    query = quote(typed.raw_query_string, _UNESCAPED + "`{}")
    return netloc, url.join(path).raw_path.rstrip("/"), query
