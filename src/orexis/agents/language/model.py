"""`LanguageModel`: an agent whose chance of each action is the model's chance of giving that answer."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from hashlib import sha256
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.history import History
from orexis.agents.language.loading import import_extra, load, torch_threads
from orexis.agents.language.tokens import Prompt, Writer
from orexis.core.errors import InputError, whole_number
from orexis.core.progress import Meter, Progress
from orexis.core.threads import worker_count


class LanguageModel:
    """A function of the history, for an `Interaction`. `model` is a name on Hugging Face, or a folder.

    `actions` gives the answer that stands for each action: a dict, or a list for actions 0, 1, ... `prompt(history)`
    returns text, or chat messages whose last may be the start of the assistant's reply. Each answer's probability is
    raised to the power 1 / `temperature`, and these are scaled to sum to 1. A first prompt that leaves the answers
    less than `least_valid` of the probability is refused. Without `chat`, the model's chat template isn't used.
    `workers` is the number of PyTorch's threads while the model loads or runs, and by default PyTorch's own choice.
    """

    rows_per_transition = 1_000  # see `Histories`

    def __init__(
        self,
        model: str | os.PathLike[str],
        actions: Mapping[Any, str] | Sequence[str],
        prompt: Callable[[History], Prompt],
        *,
        temperature: float = 1.0,
        chat: bool = True,
        least_valid: float = 0.01,
        batch_size: int = 16,
        device: str = "cpu",
        revision: str | None = None,
        workers: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        if not isinstance(model, str | os.PathLike):
            raise InputError(f"model must be a name on Hugging Face or a folder, not a {type(model).__name__}.")
        if not callable(prompt):
            raise InputError("prompt must be a function of the history, such as lambda history: f'So far: {history}'.")
        temperature, least_valid = _number("temperature", temperature, 1_000), _number("least_valid", least_valid, 1)
        batch_size = whole_number("batch_size", batch_size, 1, 4096)
        self._workers = None if workers is None else worker_count(workers)
        self._answers, self._prompt, self._temperature = _checked(actions), prompt, temperature
        meter = Meter(progress, "Fetching and loading the model", 1)
        import_extra()
        with torch_threads(self._workers):
            loaded = load(os.fspath(model), revision, device)
        meter.advance(1)

        from orexis.agents.language.scoring import Scorer  # which needs the extra

        self._writer = Writer(loaded, list(self._answers.values()), chat)
        self._scorer = Scorer(loaded.network, batch_size, progress)
        self._scores: dict[bytes, NDArray[np.float64]] = {}
        if (share := self.valid_share(())) < least_valid:
            raise InputError(
                f"After the first prompt, which ends {self.text(())[-40:]!r}, the model gives the answers only "
                f"{share:.2g} of its probability. Ask for them more plainly, and mind the space before an answer. "
                "To go on as it is, pass least_valid=0."
            )

    def __call__(self, history: History) -> dict[Hashable, float]:
        return self.batch([history])[0]

    def batch(self, histories: Sequence[History]) -> list[dict[Hashable, float]]:
        """The chance of each action after each history."""
        return [
            dict(zip(self._answers, self._tempered(each).tolist(), strict=True)) for each in self._scored(histories)
        ]

    def text(self, history: History) -> str:
        """What the model reads after this history, with its chat template."""
        return self._writer.text(self._prompt(history))

    def valid_share(self, history: History) -> float:
        """The probability that the model's reply begins with one of the answers, at temperature 1."""
        return float(np.exp(self._scored([history])[0]).sum())

    @property
    def valid_shares(self) -> NDArray[np.float64]:
        """That share for each different prompt so far."""
        return np.asarray(np.exp(list(self._scores.values())).sum(axis=1))

    def _scored(self, histories: Sequence[History]) -> list[NDArray[np.float64]]:
        """No text is run twice, which also makes equal prompts give exactly equal chances."""
        texts = [self.text(each) for each in histories]
        keys = [sha256(text.encode()).digest() for text in texts]
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._scores}:
            with torch_threads(self._workers):
                scores = self._scorer.score([self._writer.question(text) for text in new.values()])
            self._scores.update(zip(new, scores, strict=True))
        return [self._scores[key] for key in keys]

    def _tempered(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        gaps = scores - scores.max()
        weights = np.exp(gaps / self._temperature) if self._temperature else gaps == 0
        return np.asarray(weights / weights.sum())


def _number(name: str, value: object, most: int) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= most:
        raise InputError(f"{name} must be a number from 0 to {most:,}, not {value!r}.")
    return float(value)


def _checked(actions: Any) -> dict[Hashable, str]:
    is_listed = isinstance(actions, Sequence) and not isinstance(actions, str)
    answers = dict(enumerate(actions) if is_listed else actions if isinstance(actions, Mapping) else {})
    texts = {each for each in answers.values() if isinstance(each, str) and each.strip()}
    if not 2 <= len(texts) == len(answers):
        raise InputError(
            "actions must give a different answer, as text, for each of two or more actions, "
            f"such as ['F', 'J'] or {{'left': 'F', 'right': 'J'}}, not {actions!r}."
        )
    return answers
