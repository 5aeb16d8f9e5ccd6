"""A loopback stand-in for Ollama, which answers as version 0.24 was seen to."""

from tests.support.openai_stand_in import Call, OpenAIStandIn, cut, tokens_of
from tests.support.stand_in import Response


class OllamaStandIn(OpenAIStandIn):
    def __init__(self, script=lambda call: "Yes.", *, context=4096):
        super().__init__(script, models=("stand-in:latest",), context=context)

    def respond(self, received):
        if received.path == "/":
            return Response(body=b"Ollama is running")
        if received.path not in ("/api/chat", "/api/generate"):
            return super().respond(received)
        call = Call(received.body, received.headers)
        self.calls.append(call)
        read = len(tokens_of(call.text))
        if read > self.context and call.body.get("truncate", True):
            read = self.context
        elif read > self.context:
            return Response(400, {"error": "the input length exceeds the context length"})
        settings = call.body["options"]
        reply = self.script(call)
        if isinstance(reply, Response):
            return reply
        if isinstance(reply, str):
            limit = min(settings["num_predict"], self.context - read + 1)
            reply = cut(reply, settings.get("stop", ()), limit)
        body = {
            "done": True,
            "done_reason": reply.finish,
            "prompt_eval_count": read,
            "eval_count": len(tokens_of(reply.content + (reply.reasoning or ""))),
        }
        if received.path == "/api/generate":
            return Response(body={**body, "response": reply.content})
        message = {"role": "assistant", "content": reply.content, "thinking": reply.reasoning}
        return Response(body={**body, "message": message})
