"""KoboldCpp's own API, which continues raw text."""

from dataclasses import replace

from reasoncheck.core.errors import ModelError, RequestError
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import Generate
from reasoncheck.core.row import Json
from reasoncheck.models.decoding import sampling_seed
from reasoncheck.models.servers.backend import ServerBackend
from reasoncheck.models.servers.completion import Completion, count, read_finish
from reasoncheck.models.servers.connection import Connection, FailedError, RefusedError
from reasoncheck.models.servers.dialect import LARGEST_SEED, merged

_OFF: Json = {
    "rep_pen": 1.0,
    "presence_penalty": 0.0,
    "min_p": 0.0,
    "top_a": 0.0,
    "tfs": 1.0,
    "typical": 1.0,
    "nsigma": 0.0,
    "mirostat": 0,
    "dynatemp_range": 0.0,
    "smoothing_factor": 0.0,
    "dry_multiplier": 0.0,
    "xtc_probability": 0.0,
    "use_default_badwordsids": False,  # true bans the end token
    "render_special": True,  # many markers of thinking are special tokens
    "trim_stop": False,  # the stop string is the only sign of why a reply ended
}
# What version 1.76 reports of every request that comes by OpenAI's API.
PLACEHOLDER_USAGE = {"prompt_tokens": 100, "completion_tokens": 100}


class KoboldBackend(ServerBackend):
    def __init__(self, options: ModelOptions) -> None:
        # KoboldCpp writes one reply at a time, so more would only use up their time in its queue.
        super().__init__(replace(options, concurrency=1), "kobold", chat=False)
        if options.template_kwargs and not options.raw:
            raise ModelError(
                "KoboldCpp's own API uses no chat template, so --rc-template-kwargs cannot apply. "
                f"Leave it out, or use openai:{self._address.origin}/v1."
            )
        path = self._address.path
        for ending in ("/generate", "/v1", "/api"):
            path = path.removesuffix(ending)
        self._api, self._models_path = f"{path}/api", f"{path}/api/v1/model"
        self._context = 0
        self._may_cut_unseen = False

    async def _meet(self) -> None:
        try:
            model = await self._connection.send(self._models_path)
            self._context = await context_size(self._connection, self._api)
        except RefusedError as error:
            raise ModelError(
                f"the server at {self._url} does not answer as KoboldCpp does: {error} "
                "Check the URL, or use openai:URL."
            ) from None
        if model.get("result") == "inactive":
            raise ModelError(f"KoboldCpp at {self._url} has no text model loaded. Load one.")
        self._learn_models(model)
        if self._models.entries and not self._models.entry:
            raise ModelError(
                f"KoboldCpp at {self._url} serves {self._connection.quote(model['result'])}, not "
                f"{self._models.asked}. Check the URL, or leave out --rc-served-model."
            )
        self._note(context=self._context)

    def _models_in(self, page: Json) -> object:
        # Without its password it hides the name, and refuses the first prompt.
        name = str(page.get("result", "inactive"))
        return [] if name.endswith(("inactive", "protected-model")) else [{"id": name}]

    async def _complete(self, request: Generate, text: str) -> Completion:
        tokens = await fitting_tokens(self._connection, self._api, request, text, self._context)
        body = merged(self._body(request, text), self._fields(request, text))
        result = await self._connection.fetch(f"{self._api}/v1/generate", body, self._result)
        reply = Completion(result["text"], finish=read_finish(result.get("finish_reason")))
        reply = reply.counted(tokens, result.get("completion_tokens"))
        if any(stop in reply.content for stop in request.stop):
            return replace(reply, finish="stop")
        reply.require_room(count(result.get("completion_tokens")), request.max_tokens)
        return reply

    def _result(self, data: Json) -> Json:
        match data.get("results"):
            case [{"text": str()} as result, *_]:
                return dict(result)
        raise FailedError(f"KoboldCpp's answer has no text: {self._connection.quote(data)}.")

    def _body(self, request: Generate, text: str) -> Json:
        options = self._options
        return {
            **_OFF,
            "prompt": text,
            "max_context_length": self._context,
            "max_length": request.max_tokens,
            "stop_sequence": request.stop,
            "temperature": options.temperature,
            "top_p": options.top_p,
            "top_k": options.top_k if options.is_sampled else 1,
            "sampler_seed": 1 + sampling_seed(text, options, request.sample) % LARGEST_SEED,
        }


async def context_size(connection: Connection, api: str) -> int:
    return await _value(connection, f"{api}/extra/true_max_context_length")


async def fitting_tokens(
    connection: Connection, api: str, request: Generate, text: str, context: int
) -> int:
    """The tokens of a prompt that fits. KoboldCpp would drop the start of any other in silence."""
    tokens = await _value(connection, f"{api}/extra/tokencount", {"prompt": text})
    if tokens + (limit := request.max_tokens) > context:
        raise RequestError(
            f"the prompt's {tokens} tokens and a reply of {limit} do not fit KoboldCpp's context "
            f"of {context}. Start it with a larger --contextsize, or lower --rc-max-tokens."
        )
    return tokens


async def _value(connection: Connection, path: str, body: Json | None = None) -> int:
    data = await connection.send(path, body)
    # It counts 0 tokens in a prompt that is too long for its counter.
    if not (value := count(data.get("value"))):
        raise RefusedError(f"{path.rpartition('/')[2]} gave no count: {connection.quote(data)}.")
    return value
