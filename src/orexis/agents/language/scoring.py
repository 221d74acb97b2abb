"""The log-probability of whole answers: the sum over their tokens, each given all that comes before it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from orexis.agents.language.tokens import Question, Tokens, shared_length
from orexis.core.progress import Meter, Progress

_MOST_TOKENS = 16_384  # in a batch, which bounds memory


class Scorer:
    def __init__(self, network: Any, batch_size: int, progress: Progress | None) -> None:
        self._network, self._batch_size, self._progress = network, batch_size, progress
        self._can_share = True

    def score(self, questions: Sequence[Question]) -> NDArray[np.float64]:
        """A row a question, and a column an answer."""
        # Answers that differ only in their last token are read from one pass.
        passes = defaultdict[tuple[Tokens, Tokens], list[tuple[int, int, Tokens]]](list)
        for i, (context, answers) in enumerate(questions):
            for j, answer in enumerate(answers):
                passes[context, answer[:-1]].append((i, j, answer))
        ordered = sorted(passes)  # so that a batch's prompts begin alike
        longest = max(len(context) + len(begun) for context, begun in ordered)
        size = max(min(self._batch_size, _MOST_TOKENS // longest), 1)

        found = np.zeros((len(questions), len(questions[0].answers)))
        meter = Meter(self._progress, "Prompting the model", len(ordered))
        run = self._decoded if self._network.config.is_encoder_decoder else self._continued
        for first in range(0, len(ordered), size):
            batch = ordered[first : first + size]
            with torch.inference_mode():
                for key, logits in zip(batch, run(*zip(*batch, strict=True)), strict=True):
                    log_chances = logits.cpu().double().log_softmax(-1).numpy()
                    for i, j, answer in passes[key]:
                        found[i, j] = log_chances[range(len(answer)), answer].sum()
            meter.advance(len(batch))
        return found

    def _continued(self, contexts: Sequence[Tokens], begun: Sequence[Tokens]) -> list[torch.Tensor]:
        """For each pass, the logits of each token of its answer. Padding comes last, where no token attends to it."""
        cache, skipped = self._shared(contexts)
        rows = [context[skipped:] + each for context, each in zip(contexts, begun, strict=True)]
        width = max(map(len, rows))
        starts = [len(context) - skipped - 1 - width for context in contexts]  # from the end
        ids, _ = self._padded(rows)
        past = {"cache": cache, "use_cache": True} if skipped else {"use_cache": False}
        mask = ids.new_ones(len(rows), skipped + width)
        logits = self._network(ids, attention_mask=mask, logits_to_keep=-min(starts), **past).logits
        return [row[start:][: len(each) + 1] for row, start, each in zip(logits, starts, begun, strict=True)]

    def _shared(self, contexts: Sequence[Tokens]) -> tuple[DynamicCache | None, int]:
        """The keys and values of the tokens that all begin with, which are run just once, and how many they are."""
        length = shared_length([each[:-1] for each in contexts])
        if not (self._can_share and length and contexts[1:]):
            return None, 0
        ids, mask = self._padded([contexts[0][:length]])
        cache = self._network(ids, attention_mask=mask, use_cache=True, logits_to_keep=1).get("cache")
        # A recurrent layer's state can't be relied on to resume by several tokens at once.
        attending = {DynamicLayer, DynamicSlidingWindowLayer}
        self._can_share = type(cache) is DynamicCache and set(map(type, cache.layers)) <= attending
        if not self._can_share:
            return None, 0
        cache.batch_repeat_interleave(len(contexts))
        return cache, length

    def _decoded(self, contexts: Sequence[Tokens], begun: Sequence[Tokens]) -> list[torch.Tensor]:
        ids, mask = self._padded(contexts)
        start = self._network.generation_config.decoder_start_token_id
        written, _ = self._padded([(start, *each) for each in begun])
        logits = self._network(ids, attention_mask=mask, decoder_input_ids=written, use_cache=False).logits
        return [row[: len(each) + 1] for row, each in zip(logits, begun, strict=True)]

    def _padded(self, rows: Sequence[Tokens]) -> tuple[torch.Tensor, torch.Tensor]:
        """The tokens, and a mask of those that are real."""
        width, device = max(map(len, rows)), self._network.device
        ids = torch.tensor([row + (0,) * (width - len(row)) for row in rows], device=device)
        return ids, torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows], device=device)
