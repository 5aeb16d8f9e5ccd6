"""Whether a request fits a model's context. One that does not is an error, and is never cut."""

from reasoncheck.core.errors import RequestError
from reasoncheck.core.request import Generate, Request


def reply_tokens(request: Request) -> int:
    return request.max_tokens if isinstance(request, Generate) else 1


def require_fit(request: Request, prompt_tokens: int, context: int | None) -> None:
    reply = reply_tokens(request)
    if reply < 1:
        raise RequestError(f"the token limit is {reply}. Allow at least one token.")
    if context is not None and prompt_tokens + reply > context:
        raise RequestError(
            f"the prompt ({prompt_tokens:,} tokens) and the reply (up to {reply:,}) do not fit "
            f"the model's context of {context:,} tokens. Shorten the prompt, lower "
            "--rc-max-tokens, or use a model with a longer context."
        )
