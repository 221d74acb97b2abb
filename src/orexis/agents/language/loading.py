"""Loads a model and its tokenizer, from safetensors alone and without running any code that comes with them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from orexis.core.errors import InputError, some

_FILES = ["*.json", "model*.safetensors", "*.txt", "*.model", "*.spm", "*.jinja"]
_SAFELY = {"trust_remote_code": False, "local_files_only": True}


class Loaded(NamedTuple):
    network: Any
    tokenizer: Any
    context_length: int


def import_extra() -> None:
    if not all(map(find_spec, ("transformers", "torch"))):
        raise InputError("A language model needs transformers and PyTorch: pip install 'orexis[lm]'.")
    if "OMP_WAIT_POLICY" not in os.environ:
        # Read as PyTorch is first imported. Its idle threads otherwise spin, which is ruinous on a busy machine.
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
        try:
            import_module("torch")
        finally:
            del os.environ["OMP_WAIT_POLICY"]


@contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def load(name: str, revision: str | None, device: str) -> Loaded:
    with _quietly():
        folder = Path(os.path.expanduser(name))
        folder = folder if name and os.path.isdir(folder) else _downloaded(name, revision)  # noqa: PTH112, long names
        try:
            return _from(folder, device)
        except Exception as error:  # each library has errors of its own for a broken file
            raise InputError(f"Can't load the model {name!r}: {_first_line(error)}") from None


def _downloaded(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=_FILES, ignore_patterns="*/*"))
    except Exception as error:  # so has each HTTP client
        raise InputError(
            f"The model {name!r} isn't a folder, and couldn't be fetched from Hugging Face. Check the name and the "
            f"network; a private or gated model needs `hf auth login`. The reason given: {_first_line(error)}"
        ) from None


def _from(folder: Path, device: str) -> Loaded:
    import transformers

    if not (folder / "config.json").is_file():
        raise InputError("It has no config.json. A model's folder is one that `save_pretrained` wrote.")
    described = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    _check_weights(folder, described)
    if "auto_map" in described and described.get("model_type") not in transformers.CONFIG_MAPPING:
        raise InputError("It needs code of its own, which Orexis never runs.")
    config = transformers.AutoConfig.from_pretrained(folder, **_SAFELY)
    writes = config.is_encoder_decoder or getattr(config, "is_decoder", False)
    if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not writes:
        raise InputError("It only encodes text. An agent needs a causal or an encoder-decoder model.")
    kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    # Rounding in half precision changes with the batch, and would pass for plasticity.
    network, report = kind.from_pretrained(
        folder, config=config, dtype="float32", use_safetensors=True, output_loading_info=True, **_SAFELY
    )
    if report["missing_keys"]:
        raise InputError(f"It lacks weights that writing text needs: {some(sorted(report['missing_keys']), 3)}.")
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_SAFELY)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError("It has no tokenizer's files.")
    positions = getattr(config.get_text_config(), "max_position_embeddings", None)
    return Loaded(network.to(device), tokenizer, positions or tokenizer.model_max_length)


def _check_weights(folder: Path, described: dict[str, Any]) -> None:
    """An index or a configuration can name files of another kind."""
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_text(encoding="utf-8"))["weight_map"].values() if index.is_file() else ()
    files = [*(shards or ["model.safetensors"]), described.get("transformers_weights")]
    if not all(each.endswith(".safetensors") and (folder / each).is_file() for each in files if each):
        raise InputError("Its weights aren't there as safetensors, the one form that Orexis reads.")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


@contextmanager
def _quietly() -> Iterator[None]:
    """A bar for each load would break into ours."""
    from transformers.utils import logging

    was_shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if was_shown:
            logging.enable_progress_bar()
