"""A loopback OpenAI-compatible server whose replies a test scripts with a function.

    with OpenAIStandIn(lambda call: "Paris" if "France" in call.message else "?") as server:
        run(f"--rc-model={server.spec}")

The function gets a `Call`. It returns the model's text, a `Reply`, an exact `Response`, or `HANG`,
`DROP` or `TRICKLE`. Text is cut at stop strings and at the token limit, as a real server cuts it.
`server.calls` lists the calls so far, and `server.stop()` makes the server go away.
"""

import re
from dataclasses import dataclass

from tests.support.stand_in import DROP, HANG, TRICKLE, Response, StandIn

__all__ = ["DROP", "HANG", "TRICKLE", "Call", "OpenAIStandIn", "Reply", "Response", "refusal"]


@dataclass
class Call:
    body: dict
    headers: dict

    @property
    def message(self):
        """The last turn of a chat, or all of a raw prompt."""
        body = self.body
        return body["messages"][-1]["content"] if "messages" in body else body["prompt"]

    @property
    def text(self):
        """All that the model is given."""
        turns = self.body.get("messages")
        return "\n".join(turn["content"] for turn in turns) if turns else self.body["prompt"]


@dataclass
class Reply:
    """A reply that is sent as it stands."""

    content: object
    reasoning: str | None = None
    finish: str | None = "stop"
    reasoning_field: str = "reasoning_content"


def refusal(status, message, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Response(status, {"error": {"message": message, "code": status}}, headers)


def tokens_of(text):
    """The stand-ins' tokenizer: a token is a word with the space before it."""
    return re.findall(r"\s*\S+|\s+", text)


def cut(text, stops, limit):
    """What a server makes of a model's text. It knows nothing of thinking."""
    tokens = tokens_of(text)
    text = "".join(tokens[:limit])
    found = [at for stop in stops if (at := text.find(stop)) >= 0]
    if found:
        return Reply(text[: min(found)])
    return Reply(text, finish="length" if len(tokens) > limit else "stop")


class OpenAIStandIn(StandIn):
    """With `context`, it keeps only that many of a prompt's tokens, silently, as Ollama does."""

    def __init__(self, script=lambda call: "Yes.", *, models=("stand-in",), key=None, context=None):
        super().__init__()
        self.script, self.models, self.key, self.context = script, models, key, context
        self.spec = f"openai:{self.url}/v1"
        self.calls = []
        self.pages = {}  # for a path, a function from the request's body to the answer's

    def respond(self, received):
        sent = received.headers.get("authorization")
        if self.key and sent != f"Bearer {self.key}":
            return refusal(401, f"Incorrect API key provided: {sent}")
        if received.path in self.pages:
            return Response(body=self.pages[received.path](received.body))
        if received.path == "/v1/models" and self.models is not None:
            return Response(body={"object": "list", "data": [{"id": id} for id in self.models]})
        if received.path not in ("/v1/chat/completions", "/v1/completions"):
            return refusal(404, "Not Found")
        if self.models and received.body.get("model") not in self.models:
            return refusal(404, f"The model `{received.body.get('model')}` does not exist.")
        call = Call(received.body, received.headers)
        self.calls.append(call)
        reply = self.script(call)
        if isinstance(reply, str):
            limit = call.body.get("max_tokens") or call.body["max_completion_tokens"]
            reply = cut(reply, call.body.get("stop") or (), limit)
        return reply if isinstance(reply, Response) else Response(body=self._body(call, reply))

    def _body(self, call, reply):
        choice = {"index": 0, "finish_reason": reply.finish}
        if "messages" in call.body:
            choice["message"] = {"role": "assistant", "content": reply.content}
            if reply.reasoning is not None:
                choice["message"][reply.reasoning_field] = reply.reasoning
        else:
            choice["text"] = reply.content
        read = len(tokens_of(call.text)[: self.context])
        return {"choices": [choice], "usage": {"prompt_tokens": read}}
