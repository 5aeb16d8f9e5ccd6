"""Loopback servers that render a real Jinja chat template, each as its source or its docs do.

`prompts` lists what the model was given. The model thinks where it may, and else answers " 7".
"""

import re
from dataclasses import dataclass

from jinja2 import Template

from reasoncheck.replies.thinking import THINK, Markers
from tests.support.stand_in import Response, StandIn

WORDS = "Six and one. Answer: 6? No, seven."
BOS = "<s>"
_TURNS = "{% for m in messages %}<|{{ m.role }}|>CONTENT</s>{% endfor %}"
_UNTHINKING = "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% else %}OPENING{% endif %}"
_LAST_THOUGHT = (
    "{% if loop.last and m.role == 'assistant' %}{% set parts = m.content.split('</think>') %}"
    "<think>\n{{ (m.reasoning_content or parts[:-1]|join|replace('<think>', ''))|trim }}"
    "\n</think>\n\n{{ parts[-1]|trim }}{% else %}{{ m.content }}{% endif %}"
)


@dataclass
class Family:
    """How a template writes a message's `content`, and what it puts after the model's role."""

    content: str = "{{ m.content }}"
    opening: str = ""
    markers: Markers = THINK

    @property
    def template(self):
        reply = "{% if add_generation_prompt %}<|assistant|>" + self.opening + "{% endif %}"
        return "{{ bos_token }}" + _TURNS.replace("CONTENT", self.content) + reply

    def render(self, messages, open_reply=True, **arguments):
        return Template(self.template).render(
            messages=messages, add_generation_prompt=open_reply, bos_token=BOS, **arguments
        )

    def write(self, prompt):
        thought = self.markers.around(WORDS) + "Answer: 7"
        if prompt.endswith(("<|assistant|>", self.markers.opening)):
            return thought.removeprefix(prompt.rpartition("<|assistant|>")[2])
        return ", thirteen" if prompt.endswith("twelve") else " 7"

    def tokens(self, text):
        own = (re.escape(marker.strip()) for marker in (self.markers.opening, self.markers.closing))
        return list(re.finditer("|".join([*own, r"<\|\w+\|>|</?s>|\w+|[^\w ]"]), text))


FAMILIES = {
    "Qwen3": Family(_LAST_THOUGHT, _UNTHINKING.replace("OPENING", "")),
    "Qwen3.5": Family(_LAST_THOUGHT, _UNTHINKING.replace("OPENING", "<think>\n")),
    "R1": Family("{{ m.content.split('</think>')[-1] }}", "<think>\n"),
    "Magistral": Family(markers=Markers("[THINK]", "[/THINK]")),
    "doubling": Family("{{ '<think>\n\n</think>\n\n' * (m.role == 'assistant') }}{{ m.content }}"),
}


class RefusalError(Exception):
    pass


class TemplateStandIn(StandIn):
    """It ends a last message of the model's. With `parser`, thinking comes in a field of its own.

    With `only_chat`, it stands behind a proxy that passes on nothing but chats and its models.
    """

    owner, name, base = "someone", "m", "/v1"

    def __init__(self, family, *, parser=False, only_chat=False):
        super().__init__()
        self.family, self.parser, self.only_chat = family, parser, only_chat
        self.spec, self.prompts = f"openai:{self.url}{self.base}", []

    def respond(self, received):
        path = received.path.removeprefix(self.base)
        handler = getattr(self, "at_" + re.sub(r"\W", "_", path[1:]), None)
        if not handler or (self.only_chat and path not in ("/models", "/chat/completions")):
            return Response(404, {"error": "Not Found"})
        try:
            return Response(body=handler(received.body))
        except RefusalError as error:
            return Response(error.args[0], {"error": error.args[1]})

    def at_models(self, body):
        return {"data": [{"id": self.name, "owned_by": self.owner}]}

    def at_chat_completions(self, body):
        prompt = self.prompt_of(body)
        text, usage = self.generate(prompt, body["max_tokens"])
        parses = self.parser and (self.owner != "sglang" or body.get("separate_reasoning", True))
        message = self.parsed(prompt, text) if parses else {"content": text}
        return {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}

    def at_completions(self, body):
        text, usage = self.generate(BOS + body["prompt"], body["max_tokens"])
        return {"choices": [{"text": text, "finish_reason": "stop"}], "usage": usage}

    def prompt_of(self, body):
        return self.render(body, body["messages"])

    def render(self, body, messages, open_reply=True):
        if not all(isinstance(message["content"], str) for message in messages):
            raise RefusalError(400, "content must be a string")
        return self.family.render(messages, open_reply, **body.get("chat_template_kwargs", {}))

    def generate(self, prompt, limit):
        self.prompts.append(prompt)
        text = self.family.write(prompt)
        ends = [token.end() for token in self.family.tokens(text)]
        return text[: ends[:limit][-1]], {"prompt_tokens": len(self.family.tokens(prompt))}

    def parsed(self, prompt, text):
        opening, closing = self.family.markers.opening.strip(), self.family.markers.closing.strip()
        if not (text.startswith(opening) or prompt.rstrip().endswith(opening)):
            return {"content": text}
        thought, _, answer = text.removeprefix(opening).partition(closing)
        return {"content": answer.strip(), "reasoning_content": thought.strip()}


def _up_to(message, text):
    before, found, _ = text.rpartition(message["content"].strip())
    return found and before + found


class Vllm(TemplateStandIn):
    """To continue a message, transformers renders it, and cuts the text where the message ends."""

    owner = "vllm"

    def prompt_of(self, body):
        text = self.render(body, body["messages"], body.get("add_generation_prompt", True))
        if body.get("continue_final_message") and not (text := _up_to(body["messages"][-1], text)):
            raise RefusalError(400, "the final message does not appear in the chat")
        return text

    def at_tokenize(self, body):
        return {"tokens": list(self.prompt_of(body).encode())}

    def at_detokenize(self, body):
        return {"prompt": bytes(body["tokens"]).decode()}


class Tgi(TemplateStandIn):
    """It cuts as transformers does, but starts a new turn if the template changed the message."""

    def prompt_of(self, body):
        text, last = super().prompt_of(body), body["messages"][-1]
        return (last["role"] == "assistant" and _up_to(last, text)) or text

    def at_info(self, body):
        return {"max_concurrent_requests": 2}

    def at_chat_tokenize(self, body):
        return {"templated_text": self.prompt_of(body)}

    def at_completions(self, body):
        """It counts a raw prompt by the details of its tokens, which may be none."""
        return super().at_completions(body) | {"usage": {"prompt_tokens": 0}}


class Sglang(TemplateStandIn):
    """It puts a last message after the opened turn, or else takes it for the user's."""

    owner = "sglang"

    def prompt_of(self, body):
        *earlier, last = body["messages"]
        if last["role"] == "assistant" and body.get("continue_final_message"):
            return self.render(body, earlier) + str(last["content"])
        return self.render(body, [*earlier, {**last, "role": "user"}])


class Ollama(TemplateStandIn):
    """Its runner adds the first token, so its templates have none."""

    name = "m:latest"

    def at_(self, body):
        return b"Ollama is running"

    def at_api_chat(self, body):
        prompt = self.family.render(body["messages"], enable_thinking=body.get("think", True))
        if body.get("_debug_render_only"):
            return {"_debug_info": {"rendered_template": prompt.removeprefix(BOS)}, "done": False}
        return self._reply(body, prompt, parses=self.parser)

    def at_api_generate(self, body):
        assert body["raw"]
        assert "stop" not in body["options"]  # which would replace the model's own
        return self._reply(body, BOS + body["prompt"], parses=body.get("think", True))

    def _reply(self, body, prompt, parses):
        text, usage = self.generate(prompt, body["options"]["num_predict"])
        parts = self.parsed(prompt, text) if parses else {"content": text}
        message = {"content": parts["content"], "thinking": parts.get("reasoning_content")}
        return {"message": message, "done": True, "prompt_eval_count": usage["prompt_tokens"]}


class DeepSeek(TemplateStandIn):
    """It ignores unknown fields, and starts a new turn after a last message that is no prefix."""

    base = "/beta"

    def prompt_of(self, body):
        *earlier, last = body["messages"]
        if not last.get("prefix"):
            return super().prompt_of(body)
        if self.base != "/beta":
            raise RefusalError(400, "prefix is only available when using beta api")
        thought = self.family.markers.around(last.get("reasoning_content", ""))
        return self.render(body, earlier).removesuffix("<think>\n") + thought + last["content"]


class Mistral(TemplateStandIn):
    """It refuses unknown fields, has thinking in chunks, and sends a prefix back."""

    FIELDS = frozenset({"model", "messages", "max_tokens", "temperature", "top_p", "stop"})

    def at_chat_completions(self, body):
        *earlier, last = body["messages"]
        if set(body) - self.FIELDS or set(last) - {"role", "content", "prefix"}:
            raise RefusalError(422, "Extra inputs are not permitted")
        if last["role"] == "assistant" and not last.get("prefix"):
            raise RefusalError(400, "Expected last role User (or Assistant with prefix True)")
        begun = last["content"] if last.get("prefix") else ""
        if isinstance(begun, list):
            thought, answer = begun
            begun = self.family.markers.around(thought["thinking"][0]["text"]) + answer["text"]
        head = self.render(body, earlier if begun else body["messages"])
        text, usage = self.generate(head + begun, body["max_tokens"])
        parts = self.parsed(head, begun + text)
        thinking = [{"type": "text", "text": parts.get("reasoning_content", "")}]
        content = [{"type": "thinking", "thinking": thinking}, {"text": parts["content"]}]
        return {"choices": [{"message": {"content": content}}], "usage": usage}
