"""A real llama-server, as it fails."""

import signal

import pytest

from reasoncheck.core.errors import ModelError
from tests.backends.asking import ask, request, texts
from tests.support.gguf_export import export_gguf
from tests.support.llama_server import llama_server
from tests.support.scripted_model import END, save_scripted, scripted_reply


@pytest.fixture
def start(stack, scripted_gguf, tmp_path):
    def started(*flags):
        flags = ("--ctx-size", "256", "--parallel", "1", *flags)
        return stack.enter_context(llama_server(scripted_gguf, tmp_path / "log", *flags))

    return started


def test_a_reply_that_runs_out_of_context_is_an_error(start, backend):
    short, cut = ask(backend(start().spec, raw=True), "1", request("a" * 240 + "4", 40))
    assert short.text == " Paris is_older."
    assert "the server cut the reply" in str(cut)


def test_it_takes_the_key(start, backend, monkeypatch):
    server = start("--api-key", "open-sesame")
    with pytest.raises(ModelError, match="wants a key"):
        ask(backend(server.spec), "Q")
    monkeypatch.setenv("OPENAI_API_KEY", "open-sesame")
    assert texts(backend(server.spec), "Q") == ["Chatting. Q:more"]


def test_a_server_that_hangs_and_then_dies_ends_the_run(start, backend):
    server = start()
    impatient, patient = backend(server.spec, timeout=1), backend(server.spec)
    impatient.load([])
    assert texts(patient, "Q") == ["Chatting. Q:more"]
    server.send_signal(signal.SIGSTOP)
    with pytest.raises(ModelError, match="no reply came"):
        ask(impatient, *"abcdefgh")
    server.kill()
    server.wait()
    with pytest.raises(ModelError, match="cannot reach"):
        ask(patient, *"abcdefgh")


def test_its_own_sampling_flags_change_no_reply(start, backend):
    server = start("--dynatemp-range", "1.5", "--typical", "0.2", "--ignore-eos")
    outputs = ask(backend(server.spec, raw=True), "1", "2", "6")
    assert [output.text for output in outputs] == [scripted_reply(text) for text in "126"]
    assert {output.finish for output in outputs} == {"stop"}


def test_a_name_that_it_does_not_serve_is_refused(start, backend):
    server = start()
    with pytest.raises(ModelError, match=r"does not serve candidate.*scripted\.gguf"):
        backend(server.spec, served_model="candidate").load([])
    for name in ("scripted.gguf", "scripted"):
        assert texts(backend(server.spec, served_model=name), "Q") == ["Chatting. Q:more"]


def test_markers_that_are_special_tokens_come_through(stack, backend, tmp_path):
    line = ["[THINK]", " Hm.", "[/THINK]", "Rome.", END]
    folder = save_scripted(tmp_path, {"1": line}, special=("[THINK]", "[/THINK]"))
    model = export_gguf(folder, tmp_path / "thinker.gguf", add_bos=True)
    server = stack.enter_context(llama_server(model, tmp_path / "log", "--ctx-size", "256"))
    assert texts(backend(server.spec, raw=True), "1") == ["[THINK] Hm.[/THINK]Rome."]
