"""Find the items of a test with questions, and the sentences that training can spare for them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, islice
from math import isclose, log
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..grammar.holdout import HoldOut
from ..grammar.predictor import GrammarPredictor
from ..inputs import warn
from ..prefixes import END, Sentence, Word
from .answers import AnswerKey, Shape
from .heads import Part
from .own_items import COLUMNS, NEW, NEW_BOTH, NEW_FORM, SHARED, TRAINED

ITEMS = 400  # in a condition
DRAWS = 10_000  # the most sentences drawn for a condition
BATCH = 250  # sentences that are parsed at a time
RARE = 10  # times as many are drawn to find a new form
SPARED = 4  # training spares one in this many ways of filling a frame
CONTROLS = SHARED, TRAINED
# The kind of noun that answers, and whether the form is new.
NEEDS = {
    SHARED: (SHARED, False),
    TRAINED: (TRAINED, False),
    NEW: (NEW, False),
    NEW_FORM: (SHARED, True),
    NEW_BOTH: (NEW, True),
}


class Candidate(NamedTuple):
    words: Sentence
    shape: Shape
    answers: dict[Word, int]  # those that suit the condition
    log_probability: float  # of its derivation


def taught(key: AnswerKey) -> set[tuple[Word, Word]]:
    """Each question, with each noun that can answer it in a shape that training often has."""
    shapes = (shape for _, shape, _ in islice(key.shapes(key.trained, 0), DRAWS // 4))
    slots = {(q, shape.slots[i]) for shape in shapes for q, i in shape.answers.items()}
    return {(q, word) for q, slot in slots for word, f in key.fillers(slot).items() if not f.banned}


def find_questions(key: AnswerKey, held: HoldOut, avoid: Collection[Sentence] = ()) -> pd.DataFrame:
    """Items from sentences as the grammar draws them, with their nouns chosen by condition.

    None has one of the sentences to `avoid`.
    """
    finder = _Finder(key, held, avoid)
    wanted = [c for c, (kind, new_form) in NEEDS.items() if finder.may_have(kind, new_form)]
    rows = {condition: finder.rows(condition) for condition in wanted}
    for question, roles in key.ask.items():
        if question not in finder.answered:
            raise ValueError(
                f"{question!r} has no answer in any sentence drawn: {' or '.join(roles)} never "
                "occurs, or occurs twice at the same height, or has two nouns of equal rank"
            )
    if key.held_out and not rows[NEW] and not rows.get(NEW_BOTH):
        raise ValueError(finder.why_no_new_role())
    if len(held.forms) and not rows[NEW_FORM]:
        raise ValueError(
            f"none of {RARE * DRAWS:,} sentences with two different nouns that are not held out "
            "has a banned symbol, an answer and only one parse: make that form more likely"
        )
    unspared = {c: finder.rows(c, spare=False) for c in CONTROLS if c in wanted and not rows[c]}
    rows |= unspared
    items = pd.DataFrame(list(chain(*rows.values())), columns=[*COLUMNS, "frame"])
    if small := [condition for condition, found in unspared.items() if found]:
        warn(
            f"the language is too small to keep the items of {' and '.join(map(repr, small))} out "
            "of training; the column `in training` marks them. Give it more nouns"
        )
        items["in training"] = items.condition.isin(small)
    return items


class _Finder:
    def __init__(self, key: AnswerKey, held: HoldOut, avoid: Collection[Sentence]) -> None:
        self._key = key
        self._has_forms = len(held.forms) > 0
        self._avoid = set(avoid)
        self._parser = GrammarPredictor(held.grammar)
        self._taught = taught(key)
        self._rng = Random(0)
        self._pools: dict[Part, dict[str, list[Word]]] = {}
        self._ranks: dict[Part, dict[Word, int]] = {}
        self._residues: dict[tuple[str, str], int] = {}
        self._obstacles: set[str] = set()  # what kept new roles from being items
        self.answered: set[Word] = set()

    def may_have(self, kind: str, new_form: bool) -> bool:
        has_nouns = kind == SHARED or bool(self._key.held_out)
        return has_nouns and (self._has_forms or not new_form)

    def why_no_new_role(self) -> str:
        if "ambiguous" in self._obstacles:
            return "every sentence with a held-out noun in its new role is ambiguous"
        if "taught" in self._obstacles:
            return (
                "training teaches each held-out noun as the answer to its question, by another "
                "role or place: keep it out of every role that the question asks about"
            )
        return (
            "no question has a held-out noun as its answer, in a banned role and beside "
            "another noun: ask about a role that `never` keeps a noun out of"
        )

    def rows(self, condition: str, spare: bool = True) -> list[tuple]:
        """A condition's items. With `spare`, a control has only what training can do without."""
        rows: list[tuple] = []
        candidates = self._candidates(condition, spare and condition in CONTROLS)
        while len(rows) < ITEMS and (batch := list(islice(candidates, BATCH))):
            whole = self._parser.chances((*c.words, END) for c in batch)
            for words, shape, answers, chance in batch:
                # A sentence has one parse only if that parse has all of its probability.
                if not isclose(np.log(whole[*words, END]).sum(), chance, rel_tol=0, abs_tol=1e-10):
                    self._note(condition, "ambiguous")
                    continue
                for question, i in answers.items():
                    others = tuple(words[j] for j in shape.slots if j != i)
                    item = words[i], (*words, question), (words[i],), others
                    rows.append((condition, *item, _frame(words, shape)))
        return rows[:ITEMS]

    def _note(self, condition: str, obstacle: str) -> None:
        if condition == NEW:
            self._obstacles.add(obstacle)

    def _candidates(self, condition: str, spare: bool) -> Iterator[Candidate]:
        key = self._key
        kind, new_form = NEEDS[condition]
        draws = key.shapes(key.full, list(NEEDS).index(condition))
        suitable = (d for d in islice(draws, RARE * DRAWS) if d[1].new_form == new_form)
        for drawn, shape, marked in islice(suitable, DRAWS):
            self.answered.update(shape.answers)
            if not (shape.usable and shape.answers and len(shape.slots) > 1):
                continue
            if not (words := self._fill(drawn, shape, condition, spare)):
                continue
            answers = {
                question: i
                for question, i in shape.answers.items()
                if self._kind(shape.slots[i], words[i]) == kind
            }
            # A noun that training gives as this question's answer is in no new role.
            fitting = {
                question: i
                for question, i in answers.items()
                if kind == SHARED or ((question, words[i]) in self._taught) == (kind == TRAINED)
            }
            if fitting:
                change = sum(
                    log(key.fillers(slot)[words[i]].probability)
                    - log(key.fillers(slot)[drawn[i]].probability)
                    for i, slot in shape.slots.items()
                )
                yield Candidate(words, shape, fitting, key.log_probability(marked) + change)
            elif answers:
                self._note(condition, "taught")

    def _fill(self, drawn: Sentence, shape: Shape, condition: str, spare: bool) -> Sentence:
        """The sentence with the condition's nouns, or nothing if it can have none.

        It is filled again until it suits, so that forms stay as frequent as in the grammar.
        """
        kind = NEEDS[condition][0]
        if not any(self._pool(shape.slots[i])[kind] for i in shape.answers.values()):
            return ()
        if spare and sum(len(self._rank(slot)) > 1 for slot in shape.slots.values()) < 2:
            return ()
        for _ in range(10 * SPARED):
            if not (nouns := self._choose(shape, kind)):
                return ()
            words = tuple(nouns.get(i, word) for i, word in enumerate(drawn))
            if words not in self._avoid and (not spare or self._is_spared(words, shape, condition)):
                return words
        return ()

    def _is_spared(self, words: Sentence, shape: Shape, condition: str) -> bool:
        """Whether the nouns' numbers add up to the frame's own remainder, as in a Latin square.

        The next noun in any one slot changes the sum. So each noun of an item is still trained
        in that very place of that frame, beside other nouns.
        """
        residue = sum(self._rank(slot)[words[i]] for i, slot in shape.slots.items()) % SPARED
        return self._residues.setdefault((condition, _frame(words, shape)), residue) == residue

    def _kind(self, slot: Part, word: Word) -> str:
        if self._key.fillers(slot)[word].banned:
            return NEW
        return TRAINED if word in self._key.held_out else SHARED

    def _pool(self, slot: Part) -> dict[str, list[Word]]:
        """The nouns that can fill a slot, by the condition that they would put it in."""
        if slot not in self._pools:
            self._pools[slot] = defaultdict(list)
            for word in self._key.fillers(slot):
                self._pools[slot][self._kind(slot, word)].append(word)
        return self._pools[slot]

    def _rank(self, slot: Part) -> dict[Word, int]:
        """A number for each noun that training has in a slot."""
        if slot not in self._ranks:
            trained = self._pool(slot)[SHARED] + self._pool(slot)[TRAINED]
            self._ranks[slot] = {word: i for i, word in enumerate(trained)}
        return self._ranks[slot]

    def _choose(self, shape: Shape, kind: str) -> dict[int, Word]:
        """A different noun for each slot: of this kind where a question asks, else a shared one."""
        chosen: dict[int, Word] = {}
        asked = set(shape.answers.values())
        usual = [SHARED] if kind == SHARED else [SHARED, TRAINED]
        for i in sorted(shape.slots, key=lambda i: i not in asked):
            pools = (
                self._pool(shape.slots[i])[k] for k in ([kind, *usual] if i in asked else usual)
            )
            options = (
                word
                for pool in pools
                for word in self._rng.sample(pool, min(len(pool), len(chosen) + 1))
                if word not in chosen.values()
            )
            if (choice := next(options, None)) is None:
                return {}
            chosen[i] = choice
        return chosen


def _frame(words: Sentence, shape: Shape) -> str:
    return " ".join("_" if i in shape.slots else word for i, word in enumerate(words))
