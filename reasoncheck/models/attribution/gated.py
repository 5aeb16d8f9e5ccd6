"""A transformers model as a function of how much of each feature is present."""

import torch
from torch import Tensor

from reasoncheck.models.attribution.layout import Layout, Reading
from reasoncheck.models.attribution.passes import Passes


class GatedModel:
    """Maps gates, one row of numbers from 0 to 1 for each input, to the target in nats.

    A gate of 1 leaves a feature's embeddings as they are, and 0 puts `baseline` in their place,
    which is the embedding of `token` if that is given. The embeddings are linear in the gates, so
    Integrated Gradients of a gate is exactly that of its tokens' embeddings, summed. With `reuse`,
    the tokens before the first feature are run once.
    """

    def __init__(
        self, passes: Passes, layout: Layout, baseline: Tensor, token: int | None, *, reuse: bool
    ) -> None:
        self._passes = passes
        self._baseline = baseline
        self._baseline_token = token
        self._readings = layout.readings
        self._length = len(layout.tokens)
        first = min(position for feature in layout.features for position in feature)
        self._prefix = passes.prefill(layout.tokens[:first]) if reuse else None
        self.reused = first if self._prefix else 0

        self._tokens = torch.tensor(layout.tokens[self.reused :])
        # One more column than there are features: the gate, always 1, of the tokens that stay.
        self._columns = torch.full_like(self._tokens, len(layout.features))
        for column, feature in enumerate(layout.features):
            self._columns[[position - self.reused for position in feature]] = column

    def __call__(self, gates: Tensor) -> Tensor:
        present = torch.nn.functional.pad(gates, (0, 1), value=1.0)[:, self._columns]
        tokens = self._tokens.expand(len(gates), -1)
        if self._baseline_token is not None:
            # Some models look tokens up again inside their layers. An absent word must be absent
            # there too, so that what gradients cannot follow shows as a completeness error.
            tokens = tokens.masked_fill(present == 0, self._baseline_token)

        def blend(embedded: Tensor) -> Tensor:
            absent = self._baseline.to(embedded.device)
            return absent + present.to(embedded.device).unsqueeze(-1) * (embedded - absent)

        count = self._length - self._readings[0].position
        logits = self._passes.last_logits(tokens.contiguous(), count, self._prefix, blend)
        addends = [_read(logits[:, item.position - self._length], item) for item in self._readings]
        return torch.stack(addends).sum(dim=0).cpu()


def _read(logits: Tensor, reading: Reading) -> Tensor:
    if reading.absent:
        rest = torch.cat([logits[:, : reading.token], logits[:, reading.token + 1 :]], dim=1)
        chosen = rest.logsumexp(dim=1)
    else:
        chosen = logits[:, reading.token]
    return reading.sign * (chosen - logits.logsumexp(dim=1))
