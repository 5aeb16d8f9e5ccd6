"""A loopback stand-in for KoboldCpp's own API, written from its API reference and its source.

The script gets a request's body, and returns the model's text or an exact `Response`.
"""

from tests.support.openai_stand_in import cut, tokens_of
from tests.support.stand_in import Response, StandIn

_RANGES = {"sampler_seed": (1, 999_999), "rep_pen": (1, 3), "top_k": (0, 10**6), "top_p": (0, 1)}


class KoboldStandIn(StandIn):
    """`limit` is its --genlimit. `read` lists the prompts as its model saw them."""

    def __init__(self, script=lambda body: "Yes.", *, context=2048, password=None, limit=None):
        super().__init__()
        self.script, self.context, self.password, self.limit = script, context, password, limit
        self.spec = f"kobold:{self.url}"
        self.model = "koboldcpp/stand-in"
        self.bodies = []
        self.read = []

    def respond(self, received):
        allowed = self.password is None or (
            received.headers.get("authorization") == f"Bearer {self.password}"
        )
        match received.method, received.path:
            case "GET", "/api/v1/model":
                return Response(body={"result": self.model if allowed else "protected-model"})
            case "GET", "/api/extra/true_max_context_length":
                return Response(body={"value": self.context})
            case "POST", _ if not allowed:
                return Response(401, {"detail": {"msg": "No key", "type": "unauthorized"}})
            case "POST", "/api/extra/tokencount":
                return Response(body={"value": 1 + len(tokens_of(received.body["prompt"]))})
            case "POST", "/api/v1/generate":
                return self._generate(received.body)
        return Response(404, b"This endpoint does not exist.")

    def _generate(self, body):
        for name, (least, most) in _RANGES.items():
            if not least <= body.get(name, least) <= most:
                return Response(422, {"detail": {"msg": f"{name} is out of range"}})
        self.bodies.append(body)
        limit = min(body["max_length"], self.limit or body["max_length"])
        room = min(self.context, body.get("max_context_length", self.context)) - limit - 1
        self.read.append("".join(tokens_of(body["prompt"])[-room:]))
        text = self.script({**body, "prompt": self.read[-1]})
        if isinstance(text, Response):
            return text
        reply = cut(text, body.get("stop_sequence", ()), limit)
        content, finish = reply.content, reply.finish
        if finish == "stop" and content != text:
            finish = "length"  # it says "stop" for the end token alone
            if not body.get("trim_stop", True):
                rest = text[len(content) :]
                content += next(stop for stop in body["stop_sequence"] if rest.startswith(stop))
        written = len(tokens_of(content))
        result = {"text": content, "finish_reason": finish, "completion_tokens": written}
        return Response(body={"results": [result]})
