"""A causal language model from Hugging Face or a folder, and how its tokens make words."""

import os
import re
import shlex
import unicodedata
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from .._run.source import holds_model
from ..inputs import FilePath, Unavailable
from .probe import probe
from .runtime import check_device

Tokens = tuple[int, ...]
DEFAULT = "HuggingFaceTB/SmolLM2-135M"
REVISION = "93efa2f097d58c2a74874c7e644dbc9b0cee75a2"
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


class Pretrained(NamedTuple):
    """A frozen network, its tokenizer, and the commit it came from ("" if unknown)."""

    network: Any
    tokenizer: Any
    revision: str = ""


def load_pretrained(
    model: FilePath = DEFAULT, revision: str = "", device: str = "cpu"
) -> Pretrained:
    """A causal model by its Hugging Face name, or from a folder. Its own code is never run.

    Without a `revision`, any model but the book's comes at its newest. The book's comes at the
    revision that the book used, from `$SYSTEMATICITY_DATA/SmolLM2-135M` if it is there. Each call
    reads the files afresh. A model that cannot be fetched raises `inputs.Unavailable`.
    """
    from transformers import AutoModelForCausalLM, AutoTokenizer

    check_device(device)
    if isinstance(model, os.PathLike) and not Path(model).is_dir():
        raise ValueError(f"there is no folder {model}")
    source, revision = _find(str(model), revision)
    options: dict[str, Any] = {"revision": revision or "main", "trust_remote_code": False}
    try:
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            source, dtype=torch.float32, output_loading_info=True, **options
        )
        tokenizer = AutoTokenizer.from_pretrained(source, **options)
    except Exception as error:  # a cut file raises its own reader's error
        if isinstance(error, OSError) and not Path(source).is_dir():
            raise _unavailable(source, revision, error) from error
        needs = "It must hold a causal model's config.json, weights and tokenizer"
        raise ValueError(f"cannot load the model {source!r}. {needs}. Cause: {error}") from error
    network = loaded[0].to(device).eval().requires_grad_(False)
    probe(network, range(4))
    if missing := sorted(loaded[1]["missing_keys"]):
        raise ValueError(f"{source!r} lacks {missing[0]}: was it saved without its output layer?")
    return Pretrained(network, tokenizer, revision)


def _find(name: str, revision: str) -> tuple[str, str]:
    """The folder or name to load, and its commit."""
    from huggingface_hub.errors import RepositoryNotFoundError
    from transformers.utils import cached_file

    if Path(name).is_dir():
        return name, REVISION if holds_model(name, DEFAULT) else ""
    if not HUB_NAME.fullmatch(name):
        raise ValueError(f"there is no folder {name!r}, and that is not a Hugging Face name")
    revision = revision or (REVISION if name == DEFAULT else "main")
    copy = Path(os.environ.get("SYSTEMATICITY_DATA", ""), "SmolLM2-135M")
    if (name, revision) == (DEFAULT, REVISION) and holds_model(copy, DEFAULT):
        return str(copy), revision
    try:  # the cache keeps a model's files in a folder named after their commit
        return name, Path(str(cached_file(name, "config.json", revision=revision))).parent.name
    except OSError as error:
        if name != DEFAULT and type(error.__cause__) is RepositoryNotFoundError:
            raise ValueError(
                f"there is no folder {name!r}, and Hugging Face has no public model of that name"
            ) from error
        raise _unavailable(name, revision, error) from error


def _unavailable(name: str, revision: str, error: OSError) -> Unavailable:
    folder = "model"
    use = "give its path as the model"
    if (name, revision) == (DEFAULT, REVISION):
        folder = "data/SmolLM2-135M"
        use = "set SYSTEMATICITY_DATA to the path of `data`"
    command = shlex.join(["hf", "download", name, "--revision", revision, "--local-dir", folder])
    return Unavailable(
        f"there is no folder {name!r}, and no model of that name is here whole or can be fetched. "
        f"If it is a Hugging Face name, then with a network run "
        f"`{command}`, copy that folder to this machine, and {use}. Cause: {error}"
    )


class Speller:
    """How a Hugging Face tokenizer spells text, on its own or after any word that it knows.

    `start` has the tokens before each text: those of the text `start`, or else the start token.
    `in_text` says that `start` ends within a line of text, so that a first word needs a space.
    `continuing` lists the tokens that carry a word on, as *ches* does after *cat*.
    """

    def __init__(self, tokenizer: Any, word: str = "a", start: str = "") -> None:
        self.tokenizer = tokenizer
        self.word = word
        self._encode = partial(tokenizer.encode, add_special_tokens=False)
        first = self.spell(word)
        last = tokenizer.bos_token or tokenizer.eos_token
        if not start and (not last or last in str(tokenizer.chat_template)):
            raise ValueError(
                "the tokenizer has no token that starts a plain text; a chat model's opens a turn. "
                "Use a base model, or name the text before a sentence, as in start='<|endoftext|>'"
            )
        start = start.rstrip(" ")  # a space belongs to the token after it
        self.in_text = bool(start) and not start.endswith(("\n", *tokenizer.all_special_tokens))
        self.start = self.spell(start) if start else (tokenizer.convert_tokens_to_ids(last),)
        # Tokenizers mark a word's edges in many ways, but all can write out what they mean.
        rows = [first, *((*first, token) for token in range(len(tokenizer)))]
        alone, *texts = tokenizer.batch_decode(rows, clean_up_tokenization_spaces=False)
        self.continuing = [t for t, text in enumerate(texts) if in_word(text[len(alone) :][:1])]

    def spell(self, text: str, later: bool = False) -> Tokens:
        """The tokens of `text`, at the start of a sentence or `later` in it."""
        before = self.word if later else ""
        problem = f"the tokenizer cannot spell {text.strip()!r}"
        try:
            head, whole = map(self._encode, (before, before + text))
        except Exception as error:  # the library raises nothing narrower for an unknown word
            raise ValueError(f"{problem}: {error}") from error
        back = self.tokenizer.decode(whole)
        if _letters(back) != _letters(before + text) or head == whole or whole[: len(head)] != head:
            raise ValueError(f"{problem}: {before + text!r} has tokens {whole}, read as {back!r}")
        return tuple(whole[len(head) :])


def in_word(letter: str) -> bool:
    """Whether a character can stand inside a word. U+FFFD stands for part of a letter."""
    return bool(letter) and (unicodedata.category(letter)[0] in "LMN" or letter in "-_'’\ufffd")


def _letters(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())
