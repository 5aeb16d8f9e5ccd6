"""A real Llama whose weights are set, not trained, so that every back end can run the same replies.

The last token of the prompt picks a line of `LINES`, and each piece of a line is one token that
leads to the next. A wrong token is less likely than the right one, but only just, so any sampling
or repetition penalty changes the reply.
"""

from itertools import pairwise
from pathlib import Path

ASSISTANT = "<|assistant|>"
END = "</s>"
ECHO = " echo"
LINES = {
    "1": [" Paris", " is_older.", END],
    "2": [" First.", " Q:", " runs_on", END],
    "3": ["<think>", " Hm.", " Q:inside", "</think>", "Rome.", " Q:after", END],
    "4": [ECHO, ECHO],  # for ever
    "5": [END],
    "6": [" Zoë", " 東京", END],
    ASSISTANT: ["Chatting.", " Q:more", END],
}
TEMPLATE = (
    "{% for message in messages %}<|{{ message['role'] }}|>{{ message['content'] }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
CONTEXT = 512
_WIDTH = 64
_RIGHT, _WRONG = 10.0, 9.9


def scripted_reply(prompt):
    """What the model would write with no limit, for a stand-in to cut. None is a chat."""
    pieces = LINES.get(ASSISTANT if prompt is None else prompt[-1], [END])
    return "".join(pieces[:-1]) if pieces[-1] == END else ECHO * CONTEXT


def save_scripted(folder, lines=LINES, special=(), template=TEMPLATE):
    """Its saved generation settings sample and penalize, which a back end must not inherit."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    tokenizer = _tokenizer(lines, special, template)
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=_WIDTH,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=CONTEXT,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        tie_word_embeddings=False,
    )
    model = LlamaForCausalLM(config)
    steps = {step for start, pieces in lines.items() for step in pairwise([start, *pieces])}
    with torch.no_grad():
        for weights in model.parameters():
            weights.zero_()
        model.model.norm.weight.fill_(_WIDTH**-0.5)
        embeddings, head = model.model.embed_tokens.weight, model.lm_head.weight
        embeddings[:, 0] = head[tokenizer.eos_token_id, 0] = 1
        for axis, step in enumerate(sorted(steps), 1):
            (before,), (after,), (wrong,) = (
                tokenizer.encode(piece, add_special_tokens=False) for piece in (*step, "?")
            )
            embeddings[before] = torch.eye(_WIDTH)[axis]
            head[after, axis], head[wrong, axis] = _RIGHT, _WRONG
    model.generation_config.update(do_sample=True, temperature=2.0, repetition_penalty=1.5)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return Path(folder)


def _tokenizer(lines, special, template):
    from tokenizers import AddedToken

    from tests.support.tiny_models import byte_tokenizer

    tokenizer = byte_tokenizer(chat_template=template)
    tokenizer.add_tokens(list(special), special_tokens=True)
    pieces = sorted({piece for line in lines.values() for piece in line} - {END, *special})
    tokenizer.add_tokens([AddedToken(piece, normalized=False) for piece in pieces])
    return tokenizer
