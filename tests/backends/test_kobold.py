"""KoboldCpp's own API."""

from functools import partial

import pytest

from reasoncheck.core.errors import ModelError, RequestError
from tests.backends.asking import ask, request, texts
from tests.support.kobold_stand_in import KoboldStandIn
from tests.support.stand_in import HANG, Response


@pytest.fixture
def kobold(serve):
    return partial(serve, kind=KoboldStandIn)


def test_every_sampler_is_turned_off(kobold, backend):
    server = kobold(context=4096)
    ask(backend(server.spec), request("Q", 9, ("Q:",)))
    wanted = {"temperature": 0, "top_k": 1, "top_p": 1, "min_p": 0, "rep_pen": 1, "mirostat": 0}
    wanted |= {"max_length": 9, "max_context_length": 4096, "stop_sequence": ["Q:"]}
    wanted |= {"render_special": True}
    assert server.bodies[0].items() >= {**wanted, "use_default_badwordsids": False}.items()


def test_sampling_settings_are_sent(kobold, backend):
    server = kobold()
    settings = {"temperature": 0.5, "top_k": 7, "top_p": 0.9}
    assert texts(backend(server.spec, **settings), "a", "b") == ["Yes.", "Yes."]
    first, second = server.bodies
    assert first.items() >= settings.items()
    assert first["sampler_seed"] != second["sampler_seed"]


@pytest.mark.parametrize("ending", ["/", "/api", "/api/v1/", "/api/v1/generate"])
def test_the_url_may_be_written_in_the_usual_ways(kobold, backend, ending):
    opened = backend(kobold().spec + ending)
    assert texts(opened, "Q") == ["Yes."]
    assert opened.info.details["served_model"] == "koboldcpp/stand-in"


def test_a_prompt_that_would_be_cut_is_never_sent(kobold, backend):
    server = kobold(context=31)
    fits, long = ask(backend(server.spec), " w" * 10, " w" * 11)
    assert fits.text == "Yes."
    assert "--contextsize" in str(long)
    assert server.read == [" w" * 10]


def test_a_reply_that_the_servers_own_limit_cuts_is_an_error(kobold, backend):
    (outcome,) = ask(backend(kobold(lambda body: " w" * 50, limit=5).spec), "Q")
    assert "after 5 of 20 tokens" in str(outcome)


def test_an_old_version_does_not_say_why_a_reply_ended(kobold, backend):
    server = kobold(lambda body: Response(body={"results": [{"text": body["prompt"]}]}))
    stopped, unknown = ask(backend(server.spec), request("a Q: b", stop=("Q:",)), "a")
    assert (stopped.text, stopped.finish, unknown.finish) == ("a ", "stop", None)


def test_a_busy_server_is_asked_again_one_request_at_a_time(kobold, backend):
    replies = iter([Response(503, {"detail": {"msg": "Server is busy"}}), "a", "b", "c"])
    server = kobold(lambda body: next(replies))
    assert texts(backend(server.spec), *"123") == ["a", "b", "c"]
    assert server.most_in_flight == 1


def test_an_answer_without_text_is_an_error(kobold, backend):
    server = kobold(lambda body: Response(body={"results": []}) if body["prompt"] == "Q" else "Y")
    assert isinstance(ask(backend(server.spec), "Q")[0], RequestError)


def test_its_password_is_the_key(kobold, backend, monkeypatch):
    server = kobold(password="open-sesame")
    with pytest.raises(ModelError, match="wants a key"):
        ask(backend(server.spec), "Q")
    monkeypatch.setenv("OPENAI_API_KEY", "open-sesame")
    assert texts(backend(server.spec), "Q") == ["Yes."]


def test_a_hung_server_ends_the_run(kobold, backend):
    server = kobold(lambda body: HANG)
    with pytest.raises(ModelError, match="no reply came"):
        ask(backend(server.spec, timeout=0.5), *"abcd")
    assert len(server.bodies) == 2


def test_what_cannot_work_is_refused(kobold, serve, backend):
    with pytest.raises(ModelError, match="use openai:URL"):
        backend(f"kobold:{serve().url}").load([])
    server = kobold()
    with pytest.raises(ModelError, match="--rc-template-kwargs"):
        backend(server.spec, template_kwargs={"enable_thinking": False})
    server.model = "inactive"
    with pytest.raises(ModelError, match="no text model"):
        backend(server.spec).load([])


def test_a_name_that_it_does_not_serve_is_refused(kobold, backend):
    server = kobold()
    with pytest.raises(ModelError, match="serves koboldcpp/stand-in, not candidate"):
        backend(server.spec, served_model="candidate").load([])
    assert texts(backend(server.spec, served_model="stand-in"), "Q") == ["Yes."]
