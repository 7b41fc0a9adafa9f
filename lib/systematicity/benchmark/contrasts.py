"""Find the places where swapping one held-out word for another changes what may come next."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from itertools import compress, cycle, islice
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from nltk import PCFG

from .._run.progress import with_progress
from ..grammar.holdout import HoldOut
from ..grammar.predictor import GrammarPredictor
from ..grammar.roles import Roles
from ..inputs import warn
from ..prefixes import END, Sentence, Word
from .own_items import COLUMNS, NEW, NEW_FORM, SHARED, TRAINED

MAX_KINDS = 200  # of words that cannot be swapped for each other
LONGEST, WIDTH = 12, 200  # words in a prefix, and prefixes of each length, that are searched
CONTRASTS, PAIRS = 30, 10  # kept for each condition, and pairs of words for each
INSTEAD = "Give your own items, or `ask` who did what"
# The words before a place and after it, two words for it, and the words that only each allows.
Contrast = tuple[Sentence, Sentence, Word, Word, Sentence, Sentence]


def find_items(held: HoldOut, avoid: Collection[Sentence] = ()) -> pd.DataFrame:
    """Items in pairs that differ in one word, and where one's right words are the other's wrong.

    So a model that reads the two words alike scores exactly 0.5. A condition has its shortest
    prefixes, among those with the fewest other held-out words. Those with more than the fewest
    words after the noun are "at a distance". No item has one of the prefixes to `avoid`.
    """
    words = set(held.bans.word)
    peers = _peers(held, words)
    found, complete = _role_contrasts(held, list(peers), words) if words else ({}, True)
    if len(held.forms):
        familiar, found[NEW_FORM] = _form_contrasts(held, list(peers), words)
        found.setdefault(SHARED, familiar)
    rng = Random(0)
    rows = []
    missing = []
    for condition in (c for c in (SHARED, TRAINED, NEW, NEW_FORM) if c in found):
        usable = [c for c in found[condition] if not _is_among(c, avoid)]
        least = min((len(contrast[1]) for contrast in usable), default=0)
        for far, name in enumerate([condition, f"{condition}, at a distance"]):
            kept = _cleanest([c for c in usable if (len(c[1]) > least) == far], words)
            rng.shuffle(kept)
            kept.sort(key=lambda contrast: len(contrast[0] + contrast[1]))
            pairs = (pair for contrast in kept[:CONTRASTS] for pair in _pairs(contrast, peers, rng))
            fresh = (pair for pair in pairs if not any(item[1] in avoid for item in pair))
            rows += [(name, *item) for pair in fresh for item in pair]
            if not kept and (not far or condition == NEW):
                missing.append(name)
    items = pd.DataFrame(rows, columns=COLUMNS)
    for condition, about in (
        (NEW, "held-out words in a new role"),
        (NEW_FORM, "words in a new form"),
    ):
        if condition in found and not items.condition.str.startswith(condition).any():
            raise ValueError(
                f"found no place, in prefixes of up to {LONGEST} words, where each of two {about} "
                f"allows a next word that the other forbids. {INSTEAD}"
            )
    if missing and not complete:
        warn(
            f"found no items for {'; '.join(missing)}. The search covers {WIDTH} prefixes of each "
            f"length up to {LONGEST}; if the grammar has such items beyond those, give your own"
        )
    return items


def _role_contrasts(
    held: HoldOut, words: Sequence[Word], held_out: Collection[Word]
) -> tuple[dict[str, list[Contrast]], bool]:
    """The contrasts by condition, in the forms that training has."""
    grammar = _under(held.grammar, Roles(held.grammar, held.never).forms)
    found, complete = _search(grammar, held.training, words, held_out)
    frames = {contrast[:2] for contrast in found[NEW]}
    asked = {contrast[4:] for contrast in found[NEW]}
    # The control has the same frames and answers, with a familiar word.
    found[SHARED] = [c for c in found[SHARED] if c[:2] in frames and {c[4:], c[:3:-1]} & asked]
    return found, complete


def _form_contrasts(
    held: HoldOut, words: Sequence[Word], held_out: Collection[Word]
) -> tuple[list[Contrast], list[Contrast]]:
    """Contrasts of words that are not held out: in the forms that training has, and in new ones."""
    grammar = _under(held.grammar, Roles(held.grammar, held.never).banned)
    shared = [word for word in words if word not in held_out]
    contrasts = _search(grammar, grammar, shared, shared)[0][TRAINED]
    training = GrammarPredictor(held.training)
    known = set(training.vocabulary)
    contrasts = [c for c in contrasts if known.issuperset([*c[0], *c[1], *c[2:4], *c[4], *c[5]])]
    prefixes = [(*before, word, *after) for before, after, a, b, *_ in contrasts for word in (a, b)]
    rights = [right for contrast in contrasts for right in contrast[4:]]
    rows = training.allows(prefixes, shared)
    is_trained = [row[np.isin(shared, right)].any() for row, right in zip(rows, rights)]
    trained = np.reshape(is_trained, (-1, 2)).sum(axis=1)  # how many of each pair's two items
    new = list(compress(contrasts, trained == 0))
    asked = {contrast[2:] for contrast in new}
    return [c for c in compress(contrasts, trained == 2) if c[2:] in asked], new


def _under(grammar: PCFG, bans: Mapping[str, Collection]) -> PCFG:
    """The grammar under some of the bans, if any: those on words, or those on symbols."""
    never = {role: [*map(str, names)] for role, names in bans.items()}
    return Roles(grammar, never).training_grammar() if any(never.values()) else grammar


def _is_among(contrast: Contrast, prefixes: Collection[Sentence]) -> bool:
    before, after, *pair = contrast[:4]
    return any((*before, word, *after) in prefixes for word in pair)


def _cleanest(contrasts: list[Contrast], held_out: Collection[Word]) -> list[Contrast]:
    others = [sum(word in held_out for word in c[0] + c[1]) for c in contrasts]
    fewest = min(others, default=0)
    return [c for c, n in zip(contrasts, others) if n == fewest]


def _peers(held: HoldOut, words: Collection[Word]) -> dict[Word, list[Word]]:
    """One word of each kind, with the words that it stands for."""
    full, trained = kinds(held.grammar), kinds(held.training)
    if words and len({full[word] for word in words}) < 2:
        raise ValueError(
            "the search needs two held-out words after which a sentence goes on differently, and "
            + ("only one word is held out" if len(words) == 1 else "these all go on alike")
            + f". Hold out a second word of another kind, if the grammar has one. {INSTEAD}"
        )
    groups = defaultdict(list)
    for word in full:
        groups[full[word], trained.get(word), word in words].append(word)
    if len(groups) > MAX_KINDS:
        raise ValueError(
            f"the grammar has {len(groups):,} kinds of word that cannot be swapped for each other, "
            f"past the limit of {MAX_KINDS} for finding items. {INSTEAD}"
        )
    return {group[0]: group for group in groups.values()}


def _search(
    grammar: PCFG, trained_on: PCFG, words: Sequence[Word], held_out: Collection[Word]
) -> tuple[dict[str, list[Contrast]], bool]:
    """The contrasts among `words` by condition, and whether every prefix was searched."""
    full, training = GrammarPredictor(grammar), GrammarPredictor(trained_on)
    names = np.array(words, object)
    out = np.array([word in held_out for word in words])
    found: dict[str, list[Contrast]] = {SHARED: [], TRAINED: [], NEW: []}
    complete = True
    level: list[tuple[Sentence, int]] = [((), 0)]
    may: dict[Sentence, np.ndarray] = {(): full.allows([()], words)[0]}
    for _ in with_progress(range(LONGEST), LONGEST):
        level = _longer(training, level, [word for word in words if word != END], held_out)
        complete = complete and len(level) <= WIDTH
        level = level[:WIDTH]
        prefixes = [prefix for prefix, _ in level]
        may |= dict(zip(prefixes, full.allows(prefixes, words)))
        places = [(p, i) for p in prefixes for i in range(len(p)) if may[p[:i]][out].sum() > 1]
        frames = sorted({(p[:i], p[i + 1 :]) for p, i in places})
        # Most frames fail with the held-out words alone, which are few.
        rows = _fill(full, {frame: names[may[frame[0]] & out] for frame in frames}, words)
        fillers = {f: names[may[f[0]]] for f, allowed in zip(frames, rows) if _apart(allowed).any()}
        filled = _fill(full, fillers, words), _fill(training, fillers, words)
        for frame, possible, trained in zip(fillers, *filled):
            allowed = possible & trained.any(axis=0)  # no answer is itself new
            own = out[may[frame[0]]]
            seen = (allowed & trained) @ ~allowed.T
            fair = _apart(allowed) & (own == own[:, None]) & (seen == seen.T) & (own | seen)
            for i, j in np.argwhere(np.triu(fair)):
                sides = (tuple(names[allowed[a] & ~allowed[b]]) for a, b in ((i, j), (j, i)))
                contrast: Any = (*frame, *fillers[frame][[i, j]], *sides)
                condition = (TRAINED if seen[i, j] else NEW) if own[i] else SHARED
                found[condition].append(contrast)
    return found, complete and not level


def _fill(
    grammar: GrammarPredictor, fillers: dict[tuple[Sentence, Sentence], Any], words: Sequence[Word]
) -> list[np.ndarray]:
    """For each frame: whether each word may follow, with each filler in place."""
    filled = [(*before, w, *after) for (before, after), group in fillers.items() for w in group]
    if not filled:
        return []
    return np.split(grammar.allows(filled, words), np.cumsum([*map(len, fillers.values())]))[:-1]


def _apart(allowed: np.ndarray) -> np.ndarray:
    """For each pair of rows: whether each allows a word that the other forbids."""
    more = allowed @ ~allowed.T
    return more & more.T


def _longer(
    grammar: GrammarPredictor,
    level: list[tuple[Sentence, int]],
    words: Sequence[Word],
    held_out: Collection[Word],
) -> list[tuple[Sentence, int]]:
    """The prefixes one word longer, the most varied first, however rare their rules are.

    Each has a number for its course: what could come next at each of its words. Courses take
    turns, and so do the last words of each, lest many sentences of one form crowd out another.
    """
    rows = grammar.allows([prefix for prefix, _ in level], words)
    longer = [((*p, word), c) for (p, c), row in zip(level, rows) for word in compress(words, row)]
    longer.sort(key=lambda pair: sum(word in held_out for word in pair[0]))
    courses = dict[tuple, int]()
    rows = grammar.allows([prefix for prefix, _ in longer], words)
    longer = [
        (p, courses.setdefault((c, r.tobytes()), len(courses))) for (p, c), r in zip(longer, rows)
    ]
    return _in_turn(_in_turn(longer, lambda pair: (pair[0][-1], pair[1])), lambda pair: pair[1])


def _in_turn(things: list[Any], group: Callable[[Any], Hashable]) -> list[Any]:
    """The first of each group, then the second of each, and so on."""
    met = Counter[Hashable]()
    turns = []
    for key in map(group, things):
        met[key] += 1
        turns.append(met[key])
    return [things[i] for i in np.argsort(turns, kind="stable")]


def kinds(grammar: PCFG) -> dict[Word, frozenset]:
    """The places in rules that each word can fill alone. Words with the same can be swapped."""
    above = defaultdict(set)
    places = defaultdict(set, {grammar.start(): {()}})
    for rule in grammar.productions():
        for i, symbol in enumerate(rhs := rule.rhs()):
            if len(rhs) == 1:
                above[symbol].add(rule.lhs())
            else:
                places[symbol].add((rule.lhs(), rhs[:i], rhs[i + 1 :]))
    found = {}
    symbols = (symbol for rule in grammar.productions() for symbol in rule.rhs())
    for word in dict.fromkeys([*(symbol for symbol in symbols if isinstance(symbol, str)), END]):
        chain = [word]
        for symbol in chain:
            chain += above[symbol].difference(chain)
        found[word] = frozenset().union(*(places[symbol] for symbol in chain))
    return found


def _pairs(contrast: Contrast, peers: dict[Word, list[Word]], rng: Random) -> Iterator[list]:
    """Pairs of items, with each word replaced by one of those that it stands for."""
    before, after, a, b, *only = contrast
    sides = [tuple(peer for word in side for peer in peers[word]) for side in only]
    nouns = [rng.sample(peers[word], min(len(peers[word]), PAIRS)) for word in (a, b)]
    for pair in islice(zip(*map(cycle, nouns)), max(map(len, nouns))):
        first, last = ([rng.choice(peers[word]) for word in part] for part in (before, after))
        yield [
            (noun, (*first, noun, *last), *side) for noun, side in zip(pair, (sides, sides[::-1]))
        ]
