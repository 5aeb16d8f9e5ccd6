"""A key, or credentials in a URL, reach the server and nothing else."""

import traceback
from base64 import b64encode

import pytest

from reasoncheck.core.errors import ModelError, UsageError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import options_of
from reasoncheck.models.secrets import public_spec
from reasoncheck.models.servers.address import read_address
from tests.backends.asking import ask, texts
from tests.support.openai_stand_in import refusal

KEY = "sk-Zq81/kept+private"
PASSWORD = "pw-Zq81kept"
TOKEN = "tk-Zq81kept"


@pytest.mark.parametrize(
    ("spec", "public"),
    [
        ("openai:https://me:pw@host:8000/v1?key=k#f", "openai:https://host:8000/v1"),
        ("openai:http://me:p@s/s?w#d@host/v1", "openai:http://host/v1"),
        ("openai:http://token@[::1]:80/v1", "openai:http://[::1]:80/v1"),
        ("kobold:me:pw@host:5001", "kobold:host:5001"),
        ("https://me:pw@host/v1", "https://host/v1"),
        ("openai:http://host:80/@org/v1", "openai:http://host:80/@org/v1"),
        ("owner/repo:a@b?.gguf", "owner/repo:a@b?.gguf"),
        ("runs/step@100", "runs/step@100"),
    ],
)
def test_a_public_spec_has_no_credentials(spec, public):
    assert public_spec(spec) == public


def test_the_key_comes_from_the_named_variable(serve, backend, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    assert texts(backend(serve(key=KEY).spec, api_key_env="MY_KEY"), "Q") == ["Yes."]


def headers_for(url, **options):
    """What would be sent. Nothing is."""
    return read_address(ModelOptions(f"openai:{url}", **options)).headers


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com/v1", True),
        ("http://localhost:8000/v1", True),
        ("http://127.0.0.2/v1", True),
        ("http://[::1]:8000/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.invalid/v1", False),
        ("https://myapi.openai.com/v1", False),
        ("https://gateway.invalid/api.openai.com/v1", False),
        ("https://azure.invalid/openai/v1", False),
        ("http://127.0.0.1.invalid/v1", False),
        ("http://localhost.invalid/v1", False),
        ("http://192.0.2.1:8000/v1", False),
    ],
)
def test_unasked_the_key_is_only_for_openai_and_this_machine(monkeypatch, url, is_sent):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("no_proxy", "*")
    assert (KEY in str(headers_for(url))) == is_sent
    assert KEY in str(headers_for(url, api_key_env="OPENAI_API_KEY"))


def test_unasked_the_key_is_not_for_a_proxy_on_another_machine(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("http_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", "other.invalid")
    assert headers_for("http://localhost:8000/v1") == {}


def test_a_server_elsewhere_that_wants_a_key_names_the_flag(serve, backend, monkeypatch):
    """The stand-in is the proxy, so the name in the URL is never looked up."""
    proxy = serve(key=KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "other.invalid")
    with pytest.raises(ModelError, match=r"HTTP 401.*only to OpenAI.*--rc-api-key-env"):
        ask(backend("openai:http://gateway.invalid/v1"), "Q")
    assert "Zq81" not in repr(proxy.received)


@pytest.mark.parametrize(("key", "cause"), [("", "wants a key"), (KEY, "refused the key")])
def test_a_refused_key_is_tried_once(serve, backend, monkeypatch, key, cause):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server = serve(key="another")
    with pytest.raises(ModelError, match=f"{cause}.*OPENAI_API_KEY") as caught:
        ask(backend(server.spec), "a", "b")
    assert "Zq81" not in "".join(traceback.format_exception(caught.value))
    assert len(server.received) == 1


def test_a_key_that_no_header_can_hold_is_not_quoted(serve, backend, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n{KEY}")
    with pytest.raises(ModelError, match="line break") as caught:
        backend(serve().spec)
    assert "Zq81" not in str(caught.value)


@pytest.mark.parametrize("in_url", [False, True], ids=["key", "URL"])
def test_what_a_server_echoes_is_hidden(serve, backend, monkeypatch, in_url):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    basic = b64encode(f"me:{PASSWORD}".encode()).decode()

    def script(call):
        echo = f"{call.headers['authorization']} {server.received[-1].query}"
        echo += f" {PASSWORD}" * in_url
        if call.message.isdigit():  # the padding puts the secret where a long message is cut
            return refusal(int(call.message), "." * 280 + echo)
        return echo

    server = serve(script, models=(f"tuned-for-{KEY}",))
    spec = server.spec.replace("//", f"//me:{PASSWORD}@") + f"?key={TOKEN}"
    opened = backend(spec if in_url else server.spec, revision="r", retries=0)
    seen = [*ask(opened, "reply", "400", "500"), opened.info]
    for status in ("403", "404"):
        with pytest.raises(ModelError) as caught:
            ask(opened, status)
        seen.append(traceback.format_exception(caught.value))
    assert "[hidden]" in seen[0].text
    assert "Zq81" not in repr(seen)
    assert basic[:8] not in repr(seen)
    sent = server.received[-1]
    expected = (f"Basic {basic}", f"key={TOKEN}") if in_url else (f"Bearer {KEY}", "")
    assert (sent.headers["authorization"], sent.query) == expected


def test_a_placeholder_key_leaves_replies_alone(serve, backend, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    assert texts(backend(serve(lambda call: "It is none.").spec), "Q") == ["It is none."]


@pytest.mark.parametrize("start", ["ftp://me:Zq81", "http://me:a/Zq81", "http://me:a@Zq81/b"])
def test_a_bad_url_is_quoted_without_its_password(backend, start):
    with pytest.raises(ModelError, match="percent-encoded") as caught:
        backend(f"openai:{start}@127.0.0.1/v1")
    assert "Zq81" not in str(caught.value)


def test_a_url_without_its_kind_is_quoted_without_its_password(backend):
    with pytest.raises(ModelError, match="write openai:URL") as caught:
        backend(f"http://me:{PASSWORD}@127.0.0.1/v1")
    assert "Zq81" not in str(caught.value)


@pytest.mark.parametrize("key", [KEY, "hf_Zq81kept"])
def test_a_key_given_for_its_variables_name_is_refused_unquoted(key):
    option = next(each for each in options_of(ModelOptions) if each.name == "api_key_env")
    assert option.value_of("NOT_SET_HERE") == "NOT_SET_HERE"
    with pytest.raises(UsageError, match="names no environment variable") as caught:
        option.value_of(key)
    assert "Zq81" not in str(caught.value)
