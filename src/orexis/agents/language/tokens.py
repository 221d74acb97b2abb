"""Turns a prompt and its answers into the tokens to score."""

import reprlib
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from jinja2 import TemplateError

from orexis.agents.language.loading import Loaded
from orexis.core.errors import InputError

Tokens = tuple[int, ...]
# Text, or messages that each have a "role" and a "content".
Prompt = str | Sequence[Mapping[str, str]]


class Question(NamedTuple):
    context: Tokens
    answers: tuple[Tokens, ...]


def shared_length(rows: Sequence[Tokens]) -> int:
    """How many tokens they all begin with."""
    first, last = min(rows), max(rows)
    return next((i for i, token in enumerate(first) if token != last[i]), len(first))


class Writer:
    def __init__(self, model: Loaded, answers: Sequence[str], chat: bool) -> None:
        self._tokenizer, self._limit, self._answers = model.tokenizer, model.context_length, answers
        self._has_encoder = model.network.config.is_encoder_decoder
        self._has_template = chat and bool(model.tokenizer.chat_template)

    def text(self, prompt: Prompt) -> str:
        """All that the model reads."""
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        if not (isinstance(messages, Sequence) and messages and all(map(_is_message, messages))):
            raise InputError(
                "A prompt must be text, or a list of messages such as {'role': 'user', 'content': 'Choose.'}, "
                f"not {reprlib.repr(prompt)}."
            )
        if not self._has_template:
            return "\n".join(each["content"] for each in messages)
        is_begun, last = messages[-1]["role"] == "assistant", messages[-1]["content"]
        try:
            text: str = self._tokenizer.apply_chat_template(
                list(messages), tokenize=False, add_generation_prompt=not is_begun, continue_final_message=is_begun
            )
        except (TemplateError, ValueError) as error:
            raise InputError(f"The model's chat template refuses these messages: {error}") from None
        # Some templates trim a message, and with it the space before the answer.
        return text.rstrip() + last[len(last.rstrip()) :] if is_begun and last.strip() else text

    def question(self, text: str) -> Question:
        context, answers = self._apart(text) if self._has_encoder else self._together(text)
        longest = max(map(len, answers))
        length = max(len(context), longest) if self._has_encoder else len(context) + longest - 1
        if length > self._limit:
            raise InputError(
                f"A prompt needs {length:,} tokens, but the model's context holds {self._limit:,}. "
                "Show it less of the history, as with history[-20:]."
            )
        if not context:
            raise InputError("A prompt can't be empty.")
        for answer, tokens in zip(self._answers, answers, strict=True):
            if not tokens or self._tokenizer.unk_token_id in set(tokens) - {self._tokenizer.eos_token_id}:
                raise InputError(f"The model has no tokens for the answer {answer!r}.")
        for (short, name), (long, other) in pairwise(sorted(zip(answers, self._answers, strict=True))):
            if long[: len(short)] == short:
                raise InputError(
                    f"The tokens of the answer {name!r} begin those of {other!r}, so its probability would count "
                    "both. Rename one, or end each with a full stop."
                )
        return Question(context, answers)

    def _apart(self, text: str) -> Question:
        context = self._tokenizer(text, add_special_tokens=not self._has_template, verbose=False).input_ids
        answers = self._tokenizer(text_target=list(self._answers)).input_ids
        return Question(tuple(context), tuple(map(self._unfinished, answers)))

    def _together(self, text: str) -> Question:
        """Each answer is split with its prompt, as in the model's training. Its first token may take in a space."""
        texts = [text.rstrip(), text, *(text + answer for answer in self._answers)]
        rows = self._tokenizer(texts, add_special_tokens=not self._has_template, verbose=False).input_ids
        trimmed, whole, *answered = map(self._unfinished, rows)
        border = shared_length([whole, *answered])
        if border < min(len(trimmed), len(whole)):
            raise InputError(
                f"The prompt's end, {text[-20:]!r}, runs into an answer, and the two share a token. "
                "End the prompt with a space or a new line."
            )
        return Question(whole[:border], tuple(each[border:] for each in answered))

    def _unfinished(self, tokens: list[int]) -> Tokens:
        """Without the end mark that some tokenizers add."""
        is_marked = not self._has_template and tokens[-1:] == [self._tokenizer.eos_token_id]
        return tuple(tokens[:-1] if is_marked else tokens)


def _is_message(given: object) -> bool:
    return isinstance(given, Mapping) and all(isinstance(given.get(key), str) for key in ("role", "content"))
