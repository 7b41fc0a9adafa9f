"""Any PyTorch or Hugging Face causal model, as a next-word predictor."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from copy import copy, deepcopy
from itertools import chain
from typing import Any

import numpy as np
import torch
from scipy.special import logsumexp, softmax
from torch import nn

from ..inputs import FilePath, check_count, check_positive
from ..prefixes import END, Predictor, Prefixes, Sentence, Word, as_words, word_ids
from ..storage import npz
from . import saved
from .networks import SCALE, takes_places
from .pretrained import Speller, Tokens, in_word
from .probe import evaluating, logits, probe

LOGITS_PER_CALL = 20_000_000  # 80 MB
TOKENS_PER_CALL = 4096
STOP = -1  # stands for all the tokens that do not carry a word on
UNSPACED = re.compile(r"[,.;:!?%)\]}…”。、，]+|['’](s|re|ve|ll|d|m)?|n['’]t")  # after the last word


class TorchPredictor(Predictor):
    """A network's next-word probabilities, among the words of `vocabulary` and `[end]`.

    `network` maps token numbers, (sentences, tokens), to logits, (sentences, tokens, classes),
    or to an output whose `logits` or first item holds them. It is refused if it mixes sentences,
    keeps a state, sees later words or ends in a softmax. It runs on so many `threads`. If it learnt
    `answers_only`, it is refused by every test but those with questions.

    Without a `tokenizer`, a word's number is its place in `vocabulary`, or its value in a dict;
    `[end]` comes last unless it is listed, and also starts each sentence. With a Hugging Face
    tokenizer, a sentence follows the text `start`, by default the start token, and ends in the
    text `end`. A word's probability is then that of its tokens, times the chance that the word
    stops there (Pimentel and Meister, 2024). Each row is rescaled to sum to 1.

    >>> import torch
    >>> from systematicity.modern import TorchPredictor
    >>> bigram = torch.nn.Embedding.from_pretrained(9 * torch.eye(3).roll(1, dims=1))
    >>> TorchPredictor(bigram, ["owls", "hunt"]).next_word(["owls"]).idxmax()
    'hunt'
    """

    def __init__(
        self,
        network: nn.Module,
        vocabulary: Iterable[Word],
        tokenizer: Any = None,
        *,
        start: str = "",
        end: str = ".",
        threads: int = 1,
        answers_only: bool = False,
    ) -> None:
        check_count("threads", threads)
        if not isinstance(network, nn.Module):
            raise ValueError(f"network must be a torch.nn.Module, not {type(network).__name__}")
        words = _in_order(vocabulary) if tokenizer is None else as_words(vocabulary)
        self.vocabulary = words if END in words else (*words, END)
        self.network = network
        self.tokenizer = tokenizer
        self.threads = threads
        self.start = start
        self.answers_only = answers_only
        self._continuing: set[int] = set()
        self._unfinished: set[Tokens] = set()  # spellings that could be the start of a longer word
        if tokenizer is None:
            self._start: Tokens = tuple(word_ids([start or END], self.vocabulary).tolist())
            self._first: list[Tokens] = [(i,) for i in range(len(self.vocabulary))]
            self._later = self._first
        else:
            self._spell(Speller(tokenizer, max(words, key=str.isalnum), start), end)
        for keys in (self.vocabulary, self._later):
            seen: dict[Any, int] = {}
            for i, key in enumerate(keys):
                if seen.setdefault(key, i) != i:
                    first, second = self.vocabulary[seen[key]], self.vocabulary[i]
                    advice = "; give another text as end" if END in (first, second) else ""
                    raise ValueError(f"the model cannot tell {first!r} from {second!r}{advice}")
        tokens = dict.fromkeys(chain(self._start, *self._later, *self._first))
        self._behaviour = probe(network, list(tokens))

    def _spell(self, speller: Speller, end: str) -> None:
        texts = [end if word == END else word for word in self.vocabulary]
        self._start = speller.start
        self._first = [*map(speller.spell, texts)]
        self._later = []
        for word, text in zip(self.vocabulary, texts):
            # If no token continues a word, then only a space parts two tokens.
            attached = speller.continuing and (word == END or UNSPACED.fullmatch(word))
            self._later.append(speller.spell(text if attached else f" {text}", later=True))
        if speller.in_text:
            self._first = self._later
        self._continuing = set(speller.continuing) - {tokens[0] for tokens in self._later}
        for text, first, later in zip(texts, self._first, self._later):
            self._unfinished |= {first, later} if in_word(text[-1]) else set()

    @property
    def size(self) -> int:
        """The number of weights."""
        return sum(weights.numel() for weights in self.network.parameters())

    def distributions(self, prefixes: Prefixes) -> np.ndarray:
        contexts = self._contexts(prefixes)
        if self._first == self._later:
            return self._words(contexts, self._first)
        parts = (contexts[:1], self._first), (contexts[1:], self._later)
        return np.concatenate([self._words(*part) for part in parts])

    def after(self, prefixes: Sequence[Sentence]) -> np.ndarray:
        """As `distributions`, but only after the whole of each prefix."""
        rows = np.empty((len(prefixes), len(self.vocabulary)))
        ids = word_ids(chain.from_iterable(prefixes), self.vocabulary)
        lengths = np.array([len(prefix) for prefix in prefixes])
        starts = np.cumsum(lengths) - lengths
        for length in np.unique(lengths):
            words = ids[starts[lengths == length, None] + np.arange(length)]  # (prefixes, length)
            read = self._after_spelling if self.tokenizer is not None else self._after_words
            rows[lengths == length] = read(words)
        return rows

    def _last(self, prefixes: Prefixes) -> np.ndarray:
        return self.after([prefixes[len(prefixes) - 1]])[0]

    def _after_words(self, words: np.ndarray) -> np.ndarray:
        """For a network whose tokens are the words."""
        texts = np.insert(words, 0, self._start, axis=1)
        found = []
        count = max(1, self._tokens_per_call // texts.shape[1])
        with evaluating(self.network, self.threads):
            for i in range(0, len(texts), count):
                last = _last_logits(self.network, texts[i : i + count])[:, : len(self.vocabulary)]
                found.append(last.cpu().softmax(dim=1, dtype=torch.float64).numpy())
        return np.concatenate(found)

    def _after_spelling(self, words: np.ndarray) -> np.ndarray:
        """For a network with a tokenizer, which may spell a sentence's first word differently."""
        if not words.shape[1]:
            return self._words([self._start] * len(words), self._first)
        contexts = [
            (*self._start, *self._first[first], *chain(*(self._later[word] for word in later)))
            for first, *later in words.tolist()
        ]
        return self._words(contexts, self._later)

    @property
    def _tokens_per_call(self) -> int:
        return min(TOKENS_PER_CALL, LOGITS_PER_CALL // self._behaviour.classes)

    def _contexts(self, prefixes: Prefixes) -> list[Tokens]:
        contexts = [self._start]
        for parent, word in zip(prefixes.parent[1:], word_ids(prefixes.words[1:], self.vocabulary)):
            contexts.append(contexts[parent] + (self._later if parent else self._first)[word])
        return contexts

    def erased(
        self, words: Iterable[Word], seed: int = 0, scale: float = SCALE
    ) -> "TorchPredictor":
        """A copy that reads each of `words` as a word that it never learnt.

        Their input vectors become noise, uniform in `±scale`, as in a network of `train_lstm`
        before training. Output weights stay, even if they were tied to the input's.
        """
        check_count("seed", seed, least=0)
        check_positive("scale", scale)
        chosen = set(word_ids(as_words(words), self.vocabulary).tolist())
        used = [{*first, *later} for first, later in zip(self._first, self._later)]
        tokens = sorted({token for word in chosen for token in used[word]})
        for other in set(range(len(used))) - chosen:
            if used[other].intersection(tokens):
                raise ValueError(
                    f"cannot erase these words: {self.vocabulary[other]!r} shares a token"
                )
        twin = copy(self)
        twin.network = deepcopy(self.network)
        embedding = _embedding(twin.network)
        table = embedding.weight.detach().clone()
        noise = np.random.default_rng(seed).uniform(-scale, scale, table[tokens].shape)
        table[tokens] = torch.from_numpy(noise).to(table)
        embedding.weight = nn.Parameter(table)
        return twin

    def save(self, path: FilePath) -> None:
        """Write one of the book's own networks as plain arrays, for `load`."""
        if self.tokenizer is not None:
            raise ValueError("a model with a tokenizer cannot be saved here: use save_pretrained")
        name, arrays = saved.to_arrays(self.network, self.vocabulary)
        npz.write(path, name, arrays | {"start": self.start, "answers_only": self.answers_only})

    def _words(self, contexts: list[Tokens], spellings: list[Tokens]) -> np.ndarray:
        """Each word's probability after each context, by the chain rule over its tokens and end."""
        after: dict[Tokens, dict[int, int]] = defaultdict(dict)  # each word's token after a stem
        for word, tokens in enumerate(spellings):
            for known, token in enumerate(tokens):
                after[tokens[:known]][word] = token
        for word, tokens in enumerate(spellings):
            if tokens in after or (self._continuing and tokens in self._unfinished):
                after[tokens][word] = STOP
        logs = np.zeros((len(contexts), len(spellings)))
        stems = list(after)
        with evaluating(self.network, self.threads):
            for asked, found in self._read([c + stem for stem in stems for c in contexts]):
                which, rows = np.divmod(asked, len(contexts))
                for stem in np.unique(which):
                    own = which == stem
                    words = after[stems[stem]]
                    logs[np.ix_(rows[own], [*words])] += self._pick(found[own], [*words.values()])
        return softmax(logs, axis=1)

    def _pick(self, logs: np.ndarray, tokens: list[int]) -> np.ndarray:
        """Some columns of `logs`. `STOP` sums those that neither continue a word nor are listed."""
        picked = logs[:, tokens]
        if STOP in tokens:
            logs[:, [*self._continuing.union(tokens) - {STOP}]] = -np.inf
            picked[:, tokens.index(STOP)] = logsumexp(logs, axis=1)
        return picked

    def _read(self, contexts: list[Tokens]) -> Iterator[tuple[list[int], np.ndarray]]:
        """In batches: the numbers of some contexts, and each token's log-probability after them."""
        # A causal network answers for a context while it reads any text that begins with it.
        by_length: dict[int, dict[Tokens, list[int]]] = defaultdict(lambda: defaultdict(list))
        text: Tokens = ()
        for i in sorted(range(len(contexts)), key=contexts.__getitem__, reverse=True):
            if not (self._behaviour.causal and text[: len(contexts[i])] == contexts[i]):
                text = contexts[i]
            by_length[len(text)][text].append(i)
        for length, served in by_length.items():
            texts = list(served)
            count = max(1, self._tokens_per_call // length)
            for batch in (texts[i : i + count] for i in range(0, len(texts), count)):
                asked = [i for text in batch for i in served[text]]
                rows = [row for row, text in enumerate(batch) for _ in served[text]]
                found = logits(self.network, batch)[rows, [len(contexts[i]) - 1 for i in asked]]
                yield asked, found.cpu().double().log_softmax(dim=1).numpy()


def _last_logits(network: nn.Module, texts: np.ndarray) -> torch.Tensor:
    """The logits after each text's last token. The book's networks do not compute the others."""
    if not takes_places(network):
        return logits(network, texts)[:, -1]
    ids = torch.tensor(texts, device=next(network.parameters()).device)
    return network(ids, torch.full_like(ids[:, :1], ids.shape[1] - 1))[:, 0]


def _in_order(vocabulary: Iterable[Word]) -> tuple[Word, ...]:
    """The words in the order of their numbers."""
    words = as_words(vocabulary)
    numbered = not isinstance(vocabulary, Set) and all(isinstance(word, str) for word in words)
    if isinstance(vocabulary, Mapping):
        numbered = numbered and set(vocabulary.values()) == set(range(len(words)))
        words = tuple(sorted(words, key=vocabulary.__getitem__)) if numbered else words
    if not numbered:
        raise ValueError(
            "vocabulary must be a list of words in the order of their numbers, or a dict from "
            "words to the numbers 0, 1, 2 and so on"
        )
    return words


def _embedding(network: Any) -> nn.Embedding:
    if hasattr(network, "get_input_embeddings"):
        return network.get_input_embeddings()
    tables = [module for module in network.modules() if isinstance(module, nn.Embedding)]
    if len(tables) != 1:
        raise ValueError(
            f"the network has {len(tables)} nn.Embedding layers: "
            "give it a get_input_embeddings() method that returns the one for words"
        )
    return tables[0]
