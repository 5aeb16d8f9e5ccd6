"""A key, or credentials in a URL, reach the server and nothing else."""

import re
import traceback
from base64 import b64encode

import pytest

import reasoncheck
from reasoncheck.core.errors import ModelError, UsageError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.options import options_of
from reasoncheck.models.secrets import field_secrets, public_fields, public_spec
from reasoncheck.models.servers.address import ServerAddress
from tests.backends.asking import ask, texts
from tests.support.openai_stand_in import Response, refusal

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


@pytest.mark.parametrize(
    "path",
    [
        "/openai/deployments/gpt-4o-mini/chat/completions",
        "/v1beta/openai/",
        "/serving-endpoints/Meta-Llama-3.1-8B-Instruct/v1",
        "/hf-inference/models/qwen3/v1",
        "/auth/v1",
    ],
)
def test_an_ordinary_path_is_shown(path):
    assert public_spec(f"openai:https://host{path}") == f"openai:https://host{path}"


@pytest.mark.parametrize(
    ("before", "secret"),
    [
        ("", "sk-open-sesame"),
        ("/v1", "0f8e2c4a-77b1-4d0e-9a35-5c1f0b2d6e48"),
        ("/token", "sesame"),
        ("", "my-secret-door"),
        ("", "qzkwhxnvbrtplmsd"),
        ("/bot", "12345:AAHdq"),
        ("", "v1;key=sesame"),
        ("", "p%C3%A4ss%20wort"),
    ],
)
def test_a_token_in_the_path_is_hidden_and_still_tells_servers_apart(before, secret):
    one, other = (public_spec(f"kobold:host{before}/{s}/v1") for s in (secret, f"{secret}x"))
    assert one.startswith(f"kobold:host{before}/[hidden]")
    assert secret not in one
    assert other != one == public_spec(one)


SECRET_FIELDS = {
    "api_keys": ["Zq81first", ["Zq81nested"]],
    "tokens": {"eu": "Zq81mapped"},
    "refreshToken": "Zq81camel",
    "account_key": 81818181818,
    "Cookie": "a=1; sid=Zq81cookie",
    "Helicone-Auth": "Bearer Zq81bearer",
    "extra_headers": [{"name": "X-Tenant", "value": "Zq81header"}],
    "upstream": "sk-Zq81unnamed",
    "api_base": "https://me:Zq81password@host/Zq81inpath/v1?code=Zq81query",
}


def test_ordinary_fields_are_shown():
    fields = {"max_tokens": 50, "skip_special_tokens": False, "banned_tokens": ["however"]}
    fields |= {"author": "Ida", "eos_token": "</s>", "seed": 1234567890, "stop": ["Basic facts"]}
    fields |= {"headers": {"Accept": "application/json"}, "top_p": 0.123456789}
    fields |= {"format": {"properties": {"answer_key": {"enum": ["Nitrogen"]}}}}
    assert (public_fields(fields), field_secrets(fields)) == (fields, [])


def test_no_credential_reaches_what_a_run_writes_or_says(serve, tmp_path, caplog):
    def echo(got):
        said = " ".join(re.findall(r"(?:sk-)?Zq81\w+|8181\d+", f"{got.path} {got.body}"))
        if got.body and len(server.posted) == 4:
            return refusal(400, said)
        return Response(body={"choices": [{"text": said}], "model": got.path})

    server = serve()
    server.respond = echo
    caplog.set_level("INFO")
    run = reasoncheck.evaluate(
        f"openai:{server.url}/Zq81gateway/v1",
        **{"checks": ["counterfactual"], "limit": 2, "max_tokens": 9, "revision": "r"},
        **{"out": tmp_path / "run", "cache": tmp_path / "cache", "request_fields": SECRET_FIELDS},
    )
    assert server.posted[-1].path == "/Zq81gateway/v1/chat/completions"
    assert server.posted[-1].body.items() >= SECRET_FIELDS.items()
    assert "HTTP 400: [hidden]" in str(run.cases)
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert re.findall(r"Zq81\w+|81818181818", f"{written} {caplog.text} {run.summary}") == []
    with pytest.raises(ModelError, match="whole URL"):
        reasoncheck.evaluate(run.summary["settings"]["model"], checks="counterfactual", limit=2)


def test_fields_that_are_not_json_are_refused_unquoted():
    with pytest.raises(UsageError, match="JSON object") as caught:
        reasoncheck.evaluate("openai:http://127.0.0.1:1", request_fields=f"{{api_key: {KEY}}}")
    assert "Zq81" not in str(caught.value)


def test_the_key_comes_from_the_named_variable(serve, backend, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    assert texts(backend(serve(key=KEY).spec, api_key_env="MY_KEY"), "Q") == ["Yes."]


def headers_for(url, **options):
    """What would be sent. Nothing is."""
    return ServerAddress(ModelOptions(f"openai:{url}", **options)).headers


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
        echo = f"{call.headers['authorization']} {server.posted[-1].query}"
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
    sent = server.posted[-1]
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
