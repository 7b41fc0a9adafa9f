"""Our agreement test: does the verb agree with a noun that stands in a new role?

Position cannot pass it. Singular and plural nouns stand in the same frames, so only the noun
itself tells which verbs may follow.

It has two languages. In the first, 6% of objects show their number two words later: "dog sees boys
that chase cat". With `adjacent=True`, as many also show it in the next word: in either role, a
singular noun takes "from" and a plural one "with".
"""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from nltk import PCFG

from .._run.caching import cached_copies, shared
from ..grammar.check import Rules
from ..grammar.holdout import HoldOut, hold_out
from ..grammar.read import parse_grammar
from ..grammar.sample import sample
from ..prediction.items import Items
from ..prediction.scores import Sentences
from ..prediction.srn import SRN, train_srn
from ..prefixes import END, Sentence, Word, as_corpus

__all__ = ["ADJACENT_TEXT", "NEVER", "HELD_OUT", "NUMBER", "VERBS"]
__all__ += ["experiment", "vocabulary", "corpus", "network", "items", "score"]

TEXT = Path(__file__).with_name("agreement.pcfg").read_text("utf-8")
#: The grammar of the adjacent language, as text.
ADJACENT_TEXT = (
    TEXT.replace("_sg P ", "_sg 'from' ")
    .replace("_pl P ", "_pl 'with' ")
    .replace("P -> 'from' | 'with'\n", "")
    .replace("[.15]", "[.06]")
    .replace("[.7]", "[.79]")
)
NEVER_SUBJECT = ["man", "boy", "brother", "men", "boys", "brothers"]
NEVER_OBJECT = ["woman", "girl", "sister", "women", "girls", "sisters"]
SHARED = ["dog", "cat", "mouse", "dogs", "cats", "mice"]
#: The nouns that training keeps to one role.
HELD_OUT = NEVER_SUBJECT + NEVER_OBJECT
#: For each noun, "singular" or "plural".
NUMBER = {
    noun: "singular" if place < 3 else "plural"
    for nouns in (NEVER_SUBJECT, NEVER_OBJECT, SHARED)
    for place, noun in enumerate(nouns)
}
#: The roles and their banned nouns, for `hold_out`.
NEVER = {
    f"N_{role}_{tag}": [noun for noun in nouns if NUMBER[noun] == number]
    for role, nouns in (("subj", NEVER_SUBJECT), ("obj", NEVER_OBJECT))
    for tag, number in (("sg", "singular"), ("pl", "plural"))
}
#: The verbs, by number.
VERBS: dict[str, Sentence] = {
    "singular": ("chases", "sees", "loves", "avoids", "follows"),
    "plural": ("chase", "see", "love", "avoid", "follow"),
}
PREPOSITIONS: dict[str, Sentence] = {"singular": ("from",), "plural": ("with",)}
# The noun's place is "_". "N V" is each shared noun with each of its verbs, so
# the other noun is as often of the wrong number as of the right one, and gives nothing away.
CONDITIONS = {
    "shared noun": (SHARED, ["_"]),
    "shared noun, across a clause": (SHARED, ["_", "that", "N V"]),
    "trained role": (NEVER_SUBJECT, ["N V", "_", "that"]),
    "new role": (NEVER_SUBJECT, ["_"]),
    "new role, across a clause": (NEVER_SUBJECT, ["_", "that", "N V"]),
}


def _prefixes(noun: Word, frame: Sequence[str]) -> Iterator[Sentence]:
    fillers: dict[str, list[Sentence]] = {
        "_": [(noun,)],
        "N V": [(other, verb) for other in SHARED for verb in VERBS[NUMBER[other]]],
    }
    slots = [fillers.get(slot, [(slot,)]) for slot in frame]
    return (sum(parts, ()) for parts in product(*slots))


@cached_copies
def items(adjacent: bool = False) -> pd.DataFrame:
    """The test: a row for each `condition` and `prefix`, with its `noun` and verbs."""
    rows = []
    for name, (nouns, frame) in CONDITIONS.items():
        slots = frame
        marked = VERBS
        if adjacent and name == "trained role":
            slots = frame[:-1]
            marked = PREPOSITIONS
        for noun in nouns:
            right, wrong = sorted(VERBS, key=lambda number: number != NUMBER[noun])
            rows += [(name, noun, p, marked[right], marked[wrong]) for p in _prefixes(noun, slots)]
    return pd.DataFrame(rows, columns=["condition", "noun", "prefix", "right", "wrong"])


def _grammar(adjacent: bool) -> PCFG:
    return parse_grammar(ADJACENT_TEXT if adjacent else TEXT)


@cached_copies
def experiment(adjacent: bool = False) -> HoldOut:
    """The grammar, its training restriction, and the new-role items as whole sentences."""
    test = {
        name: [
            (*prefix, verb, noun, END)
            for prefix, right in zip(group.prefix, group.right)
            for verb, noun in product(right, ["dog", "dogs"])
        ]
        for name, group in items().groupby("condition")
        if str(name).startswith("new role")
    }
    return hold_out(_grammar(adjacent), NEVER, test)


def corpus(size: int = 25_000, seed: int = 0, adjacent: bool = False) -> list[Sentence]:
    """Training sentences."""
    return sample(experiment(adjacent).training, size, seed)


@cached_copies
def vocabulary(adjacent: bool = False) -> tuple[Word, ...]:
    """Every word, for models whose corpus may be too small to hold them all."""
    return Rules.of(_grammar(adjacent)).vocabulary


def network(sentences: Sentences, seed: int, adjacent: bool = False, **options: Any) -> SRN:
    """Brakel and Frank's SRN over this language's words. A build trains each one once."""
    words = vocabulary(adjacent)
    return shared(train_srn)(as_corpus(sentences), seed=seed, vocabulary=words, **options)


def score(model: Any, adjacent: bool = False) -> pd.DataFrame:
    """The mean `agreement` in each `condition`, for any model that `Scorer` accepts.

    That is the probability on the right words, as a share of that on the right and wrong ones.

    >>> from systematicity import GrammarPredictor
    >>> from systematicity.papers import agreement
    >>> agreement.score(GrammarPredictor(agreement.experiment().grammar)).agreement.tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """
    test = items(adjacent)
    scored = test.assign(agreement=Items(test, vocabulary(adjacent)).shares(model))
    return scored.groupby("condition", sort=False).agreement.mean().reset_index()
