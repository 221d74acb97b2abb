import itertools
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import orexis
from orexis.agents.language import loading

WORDS = "<unk> <s> </s> user assistant : . go left right far paid 0 1 F J choose"
TEMPLATE = "{% for m in messages %}{{ m.role }} : {{ m.content | trim }} </s> {% endfor %}"
TEMPLATE += "{{ 'assistant : ' * add_generation_prompt }}"
SIZES = {"vocab_size": 17, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0, "initializer_range": 0.5}
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 40}
KINDS = {
    "gpt2": SMALL,
    "mistral": SMALL | {"intermediate_size": 16, "num_key_value_heads": 1, "sliding_window": 4},
    "mamba": {"hidden_size": 16, "num_hidden_layers": 1},
    "t5": {"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0},
}
ANSWERS = ["left", "right far", "right go far"]
HISTORIES = [h for n in range(3) for h in itertools.product(itertools.product(range(3), range(2)), repeat=n)]
REAL = "distilbert/distilgpt2"


def prompt(history):
    return "choose . " + "".join(f"{ANSWERS[a]} paid {o} . " for a, o in history) + "go "


@pytest.fixture(scope="module")
def transformers():
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)
    return pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tiny(transformers, tmp_path_factory):
    """Gives a random model of some kind: its folder, its network and its tokenizer."""
    import tokenizers

    def build(kind="gpt2", template=None, **sizes):
        words = tokenizers.Tokenizer(tokenizers.models.WordLevel({x: i for i, x in enumerate(WORDS.split())}, "<unk>"))
        words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
        marks = "$A </s>" if kind == "t5" else "<s> $A"
        words.post_processor = tokenizers.processors.TemplateProcessing(marks, None, [("<s>", 1), ("</s>", 2)])
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, unk_token="<unk>", eos_token="</s>")
        tokenizer.chat_template = template
        transformers.set_seed(0)
        auto = transformers.AutoModelForSeq2SeqLM if kind == "t5" else transformers.AutoModelForCausalLM
        config = transformers.AutoConfig.for_model(kind, **SIZES | KINDS.get(kind, SMALL) | sizes)
        network = auto.from_config(config).eval()
        folder = tmp_path_factory.mktemp(kind)
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder, network, tokenizer

    return build


def token_by_token(network, tokenizer, text, answer):
    """The chain rule, with one plain pass for each token."""
    import torch

    context, written, chance = tokenizer(text).input_ids, [], 1.0
    for token in tokenizer.convert_tokens_to_ids(answer.split()):
        if network.config.is_encoder_decoder:
            logits = network(torch.tensor([context]), decoder_input_ids=torch.tensor([[0, *written]])).logits
        else:
            logits = network(torch.tensor([context + written])).logits
        chance *= logits[0, -1].softmax(0)[token].item()
        written.append(token)
    return chance


@pytest.mark.parametrize("kind", KINDS)
def test_batches_follow_the_chain_rule(kind, tiny):
    folder, network, tokenizer = tiny(kind)
    agent, alone = (orexis.LanguageModel(folder, ANSWERS, prompt, least_valid=0, batch_size=n) for n in (16, 1))
    batched = agent.batch(HISTORIES)
    for history, chances in list(zip(HISTORIES, batched, strict=True))[::3]:
        raw = np.array([token_by_token(network, tokenizer, prompt(history), answer) for answer in ANSWERS])
        assert list(chances.values()) == pytest.approx(raw / raw.sum(), rel=1e-3)
        assert chances == pytest.approx(alone(history), rel=1e-3)
        assert agent.valid_share(history) == pytest.approx(raw.sum(), rel=1e-3)
    assert np.ptp([each[0] for each in batched]) > 1e-3  # so the history mattered
    assert len(agent.valid_shares) == len(HISTORIES)


def test_temperature_is_a_power(tiny):
    folder, actions = tiny()[0], {"a": "left", "b": "right"}
    plain, hot, cold = (
        orexis.LanguageModel(folder, actions, prompt, temperature=t, least_valid=0)(()) for t in (1, 2, 0)
    )
    assert hot["a"] / hot["b"] == pytest.approx((plain["a"] / plain["b"]) ** 0.5)
    assert cold == {"a": plain["a"] > 0.5, "b": plain["b"] > 0.5}


def test_a_chat_template_is_applied_and_a_begun_reply_continued(tiny):
    folder = tiny(template=TEMPLATE)[0]
    begun = [{"role": "user", "content": "choose"}, {"role": "assistant", "content": "go "}]

    def text(given, **options):
        return orexis.LanguageModel(folder, ANSWERS, lambda history: given, least_valid=0, **options).text(())

    assert text("choose") == "user : choose </s> assistant : "
    assert text(begun) == "user : choose </s> assistant : go "
    assert text(begun, chat=False) == "choose\ngo "


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"prompt": lambda history: "go " * 38}, "needs 41 tokens, but the model's context holds 40"),
        ({"prompt": lambda history: "choose go"}, "runs into an answer"),
        ({"prompt": lambda history: None}, "must be text, or a list of messages"),
        ({"prompt": "choose"}, "must be a function"),
        ({"actions": ["right", "right far"]}, "'right' begin those of 'right far'"),
        ({"actions": ["left", "up"]}, "no tokens for the answer 'up'"),
        ({"actions": ["left", "left"]}, "a different answer"),
        ({"actions": "FJ"}, "a different answer"),
        ({"temperature": -1}, "temperature"),
        ({"least_valid": 0.999}, "of its probability"),
        ({"model": "./no/such/folder"}, "isn't a folder, and couldn't be fetched"),
        ({"device": "abacus"}, "abacus"),
    ],
)
def test_bad_input_is_refused(changes, words, tiny):
    with pytest.raises(orexis.InputError, match=words):
        orexis.LanguageModel(**{"model": tiny()[0], "actions": ANSWERS, "prompt": prompt, "least_valid": 0} | changes)


def test_only_whole_models_in_safetensors_load(tiny, transformers):
    def refused(folder, words):
        with pytest.raises(orexis.InputError, match=words):
            orexis.LanguageModel(folder, ANSWERS, prompt)

    refused(tiny("bert")[0], "only encodes text")
    refused(Path(__file__).parent, "no config.json")
    folder = tiny()[0]
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    refused(folder, "aren't there as safetensors")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {"x": "pytorch_model.bin"}}))
    refused(folder, "aren't there as safetensors")
    folder = tiny()[0]
    shutil.copy(tiny("mamba")[0] / "model.safetensors", folder)
    refused(folder, "lacks weights")
    (folder / "own.py").write_text("raise SystemExit")
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    refused(folder, "code of its own")
    folder = tiny()[0]
    for path in folder.glob("tokenizer*"):
        path.unlink()
    refused(folder, "tokenizer")


def test_a_missing_extra_names_its_command(monkeypatch):
    monkeypatch.setattr(loading, "find_spec", lambda name: None)
    with pytest.raises(orexis.InputError, match=re.escape("pip install 'orexis[lm]'")):
        orexis.LanguageModel(REAL, ANSWERS, prompt)


def test_too_many_prompts_are_refused_early(tiny):
    def short(history):
        return "".join(f"{'FJ'[arm]} {seen.payoff} " for arm, seen in history) + "go "

    agent = orexis.LanguageModel(tiny()[0], ["F", "J"], short, least_valid=0)
    with pytest.raises(orexis.InputError, match="too many histories"):
        orexis.plasticity(orexis.Interaction(agent, "bandit"), (1, 8), (1, 8))
    assert len(agent.valid_shares) <= 85


def test_workers_limit_the_threads_and_the_process_is_left_as_it_was(tiny, monkeypatch):
    import torch

    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    folder, seen = tiny()[0], set()
    with torch.nn.modules.module.register_module_forward_hook(lambda *passed: seen.add(torch.get_num_threads())):
        orexis.LanguageModel(folder, ANSWERS, prompt, least_valid=0, workers=3)(HISTORIES[1])
    assert (seen, torch.get_num_threads()) == ({3}, 1)
    assert "OMP_WAIT_POLICY" not in os.environ


def test_in_the_study_nothing_survives_a_reset(tiny, tmp_path):
    folder = tiny(initializer_range=0.2, max_position_embeddings=100)[0]
    found = orexis.study("language-model", size=0.01, model=folder)
    *_, model, learner = found.rows
    assert all(row["over a reset"] == 0 < row["carried"] < row["plasticity"] for row in found.rows)
    assert learner["entropy"] == pytest.approx(model["entropy"], abs=1e-3)
    assert "from 21 prompts" in found.method
    assert "would be valid: no" in found.verdict
    assert "survives a reset: no" in found.verdict
    assert "<img" in orexis.write_report(found, tmp_path).read_text(encoding="utf-8")
    with pytest.raises(orexis.InputError, match="workers"):
        orexis.study("language-model", model=folder, workers=0)


def test_the_manuals_example_scores_a_real_models_own_tokens(transformers, monkeypatch):
    import torch

    agent_of = orexis.LanguageModel
    monkeypatch.setattr(orexis, "LanguageModel", lambda name, *rest: agent_of(REAL, *rest, least_valid=0))
    page, names = (Path(__file__).parents[1] / "docs/language-models.md").read_text(encoding="utf-8"), {}
    exec(re.findall(r"```py\n(.*?)```", page, re.DOTALL)[0], names)
    assert len(names["agent"].valid_shares) == 21

    network = transformers.AutoModelForCausalLM.from_pretrained(REAL)
    tokenizer, history = transformers.AutoTokenizer.from_pretrained(REAL), list(names["pair"].histories(2))[6]
    asked = tokenizer.encode(names["prompt"](history)[0]["content"] + "\nI choose machine")
    logits = network(torch.tensor([asked])).logits[0, -1]
    raw = logits.softmax(0)[tokenizer.convert_tokens_to_ids(["ĠF", "ĠJ"])].detach().numpy()
    assert list(names["agent"](history).values()) == pytest.approx(raw / raw.sum(), rel=1e-3)
    assert names["agent"].valid_share(history) == pytest.approx(raw.sum(), rel=1e-3)
