"""Keep some words or forms out of a role; get a training grammar and a proven test set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile

import numpy as np
import pandas as pd
from nltk import PCFG

from ..inputs import MAX_TEST_SENTENCES, check_count, warn
from ..prefixes import Sentence, Word, as_corpus, as_sentence
from .breaches import Breaches
from .predictor import GrammarPredictor
from .roles import Roles

MAX_DRAWS = 200_000


@dataclass(frozen=True)
class HoldOut:
    """A full `grammar`, the `training` grammar cut from it, and `test` sentences by type.

    `proof` has a row for each test sentence, with the first word that the training grammar
    gives probability zero. That is the parser's finding, so it covers every derivation.
    `bans` lists, for each role and word, the places in rules that the ban reaches; those marked
    `nested` lie on a recursion inside the role. `forms` does the same for banned symbols, and
    `never` has the bans as they were given.
    """

    grammar: PCFG
    training: PCFG
    test: dict[str, list[Sentence]]
    proof: pd.DataFrame
    bans: pd.DataFrame = field(default_factory=pd.DataFrame)
    forms: pd.DataFrame = field(default_factory=pd.DataFrame)
    never: dict[str, list[str]] = field(default_factory=dict)


def hold_out(
    grammar: PCFG,
    never: Mapping[str, Iterable[Word]],
    test: int | Mapping[str, Iterable[Sequence[Word]]] = 1000,
    seed: int = 0,
) -> HoldOut:
    """Keep words, or forms of phrase, out of roles.

    `never` maps a role to the words that may not fill it. A role is a nonterminal, such as
    `"Subject"`, or one place in a rule, marked with an underscore: `"S -> _ V NP"`. A word
    fills the nearest declared role above it in the parse tree. Rules that would break the
    hold-out are dropped, and their siblings keep their relative probabilities.

    So a ban on a subject also covers an object nested in that subject. To free the inner place,
    declare it as a role with no words: `{"Subject": ["mice"], "RC -> that V _": []}`. The result's
    `bans` lists every place reached. Where two roles with words name one place, both apply.

    A ban may also name a nonterminal, which then occurs nowhere inside the role, whatever other
    roles lie between. `{"Subject": ["RC"]}` keeps relative clauses off subjects, and
    `{"RC": ["RC"]}` keeps one clause out of another, which holds out depth.

    `test` is either your own sentences by type, or the most distinct sentences to draw, up to
    100,000. Drawn sentences are typed by the first role whose ban they break, and `seed` decides
    the draw.

    >>> from systematicity import hold_out, parse_grammar
    >>> grammar = parse_grammar('''S -> N 'see' N
    ...                            N -> 'owls' | 'mice' ''')
    >>> held = hold_out(grammar, {"S -> _ 'see' N": ["mice"]})
    >>> held.proof.sort_values("sentence")[["sentence", "position"]].values.tolist()
    [['mice see mice [end]', 1], ['mice see owls [end]', 1]]
    """
    if not isinstance(test, Mapping):
        check_count("the number of test sentences", test, most=MAX_TEST_SENTENCES)
        check_count("seed", seed, least=0)
    roles = Roles(grammar, never)
    training = roles.training_grammar()
    if isinstance(test, Mapping):
        sentences = {kind: as_corpus(group) for kind, group in test.items()}
    else:
        sentences = _draw(roles, training, test, seed)
    everything = [sentence for group in sentences.values() for sentence in group]
    for sentence, stop in zip(everything, first_impossible(grammar, everything)):
        if stop:
            raise ValueError(
                f"the full grammar cannot make the test sentence {' '.join(sentence)!r}"
            )
    stops = first_impossible(training, everything)
    if 0 in stops:
        sentence = everything[stops.index(0)]
        raise ValueError(f"the test sentence {' '.join(sentence)!r} can occur in training")
    proof = {
        "type": [kind for kind, group in sentences.items() for _ in group],
        "sentence": [" ".join(sentence) for sentence in everything],
        "position": stops,
        "word": [sentence[stop - 1] for sentence, stop in zip(everything, stops)],
    }
    bans, forms = roles.bans(), roles.banned_forms()
    _warn_of_idle_bans(roles, bans, forms)
    return HoldOut(grammar, training, sentences, pd.DataFrame(proof), bans, forms, roles.declared)


def first_impossible(grammar: PCFG, sentences: Sequence[Sentence]) -> list[int]:
    """Where each sentence first leaves the grammar, counting from 1; 0 if it never does."""
    return _stops(GrammarPredictor(grammar), sentences)


def _stops(predictor: GrammarPredictor, sentences: Sequence[Sentence]) -> list[int]:
    known = set(predictor.vocabulary)
    # A word that the grammar lacks stops a sentence, so the parser need only see those before it.
    parts = [tuple(takewhile(known.__contains__, sentence)) for sentence in sentences]
    chances = predictor.chances(map(as_sentence, parts))
    stops = []
    for part, sentence in zip(parts, sentences):
        each = chances[as_sentence(part)]
        is_whole = part == tuple(sentence) and each.all()
        stops.append(0 if is_whole else int(np.count_nonzero(each[: len(part)])) + 1)
    return stops


def _draw(roles: Roles, training: PCFG, count: int, seed: int) -> dict[str, list[Sentence]]:
    breaches = Breaches(roles, seed)
    predictor = GrammarPredictor(training)
    draws = iter(breaches)
    batch = max(2000, 2 * count)
    tried = set[Sentence]()
    found = dict[Sentence, str]()
    for _ in range(max(MAX_DRAWS // batch, 10)):
        new = dict[Sentence, str]()
        for sentence, role in islice(draws, batch):
            if sentence not in tried:
                tried.add(sentence)
                new[sentence] = role
                if len(new) >= max(count - len(found), 2 * (len(tried) - len(new) - len(found))):
                    break
        # In an ambiguous grammar, another parse may let such a sentence into training.
        stops = _stops(predictor, list(new))
        found |= {sentence: new[sentence] for sentence, stop in zip(new, stops) if stop}
        if len(found) >= count or not new or len(tried) > batch + 100 * len(found):
            break
    if not found:
        raise ValueError(
            "found no test sentence: what is held out never fills these roles, "
            "or the training grammar makes the same sentences in another way"
        )
    if len(found) < count and not breaches.exhausted:
        warn(f"found {len(found):,} of the {count:,} test sentences; any others are too rare")
    groups: dict[str, list[Sentence]] = {role: [] for role in roles.declared}
    for sentence, role in islice(found.items(), count):
        groups[role].append(sentence)
    return {role: group for role, group in groups.items() if group}


def _warn_of_idle_bans(roles: Roles, bans: pd.DataFrame, forms: pd.DataFrame) -> None:
    """One list may serve several roles, so a word need only be banned in one of them."""
    working_roles, banned_words = set(bans.role), set(bans.word)
    for role, words in roles.banned.items():
        if idle := [w for w in words if role not in working_roles or w not in banned_words]:
            warn(
                f"the ban on {', '.join(map(repr, idle[:8]))} in {role!r} does nothing: the "
                "grammar never puts the word there, or only inside another declared role"
            )
    working = set(zip(forms.role, forms.symbol))
    for role, symbols in roles.forms.items():
        if idle := [str(symbol) for symbol in symbols if (role, str(symbol)) not in working]:
            warn(f"the ban on {', '.join(idle)} in {role!r} does nothing: it never occurs there")
