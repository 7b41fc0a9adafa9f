"""The test that is made of COGS's questions."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..inputs import check_count, warn
from ..prefixes import END, Sentence, Word
from .cogs import COLUMNS, ORDINALS, read_cogs
from .questions import OUTCOMES, Questions
from .rules import BLANK, Frame

# For each case of a noun, the label of the training sentence that has it, and its role there.
CASES = {
    "subj_to_obj_common": ("exposure_example_subj_common", "agent"),
    "subj_to_obj_proper": ("exposure_example_subj_proper", "agent"),
    "obj_to_subj_common": ("exposure_example_obj_common", "theme"),
    "obj_to_subj_proper": ("exposure_example_obj_proper", "theme"),
}
ORDINARY = "in_distribution"
ARTICLES = {"a", "the", "A", "The"}
FUNCTION_WORDS = {"was", "by", "to", "that", "in", "on", "beside", "."}
FEWEST_USES, STAND_IN_USES = 5, 200  # of a development set's noun in a role: least, and wished for


class Cogs(Questions):
    """The test that `load_test("cogs")` gives, made from two tables of `read_cogs`.

    `training` has the questions to learn from, and `testing` those to score, of any of COGS's
    cases. A warning names each case that cannot be put as questions, and says why. Both tables
    stay as attributes, so that one can change them and make another test. `cases` gives the
    held-out noun of each of the four cases that are about a noun's role.
    """

    credit = "The sentences are from COGS, by Najoung Kim and Tal Linzen (2020); MIT licence."

    def __init__(self, training: pd.DataFrame, testing: pd.DataFrame) -> None:
        for table in (training, testing):
            if not (isinstance(table, pd.DataFrame) and set(COLUMNS) <= set(table) and len(table)):
                raise ValueError("Cogs takes two tables of questions, as read_cogs gives them")
        self.training = training.reset_index(drop=True)
        self.testing = _askable(self.training, testing).reset_index(drop=True)
        exposures = {case: _exposure(self.training, self.testing, case) for case in CASES}
        self.cases = {case: rows.answer.iloc[0] for case, rows in exposures.items() if len(rows)}
        self._exposures = pd.concat(exposures.values())

        asked = self._with_conditions()
        both = pd.concat([training, asked])
        words = sorted(set(" ".join([*both.sentence, *both.question.unique()]).split()))
        nouns = set(both.answer)
        others = [
            " ".join(w for w in dict.fromkeys(sentence.split()) if w in nouns and w != answer)
            for sentence, answer in zip(asked.sentence, asked.answer)
        ]
        items = asked.assign(
            noun=asked.answer,
            prefix=asked.sentence + " " + asked.question,
            right=asked.answer,
            wrong=others,
        )[["condition", "noun", "prefix", "right", "wrong", "case", "sentence"]]
        super().__init__("cogs", items.reset_index(drop=True), (*words, END), sorted(nouns), 2)
        self.held_out = list(self.cases.values())
        self._verbs = {s.split()[verb] for s, verb in zip(both.sentence, both.verb)}

    def _with_conditions(self) -> pd.DataFrame:
        """The questions to score, each with its condition, in the order of the conditions."""
        asked = self.testing
        other = asked.case.isin(CASES) & (asked.answer != asked.case.map(self.cases))
        asked = asked.assign(condition=asked.case.mask(other, "other noun"))
        asked = pd.concat([asked, self._exposures.assign(condition="exposure")], ignore_index=True)
        names = dict.fromkeys([ORDINARY, "exposure", *CASES, *self.testing.case, "other noun"])
        order = {name: i for i, name in enumerate(names)}
        return asked.sort_values("condition", key=lambda c: c.map(order), kind="stable")

    @cached_property
    def _lessons(self) -> list[Sentence]:
        return _as_sentences(self.training)

    def corpus(self, size: int | None = None, seed: int = 0) -> list[Sentence]:
        """Every training question with its answer, in COGS's order; or `size` of them at random.

        A sample keeps the questions that teach the held-out words, or no model could pass.
        """
        lessons = self.stored or self._lessons
        if size is None:
            return list(lessons)
        needed = self._needed()
        is_needed = np.array([lesson in needed for lesson in lessons])
        check_count("size", size, least=max(1, is_needed.sum()), most=len(lessons))
        check_count("seed", seed, least=0)
        rng = np.random.default_rng(seed)
        others = rng.choice(np.flatnonzero(~is_needed), size - is_needed.sum(), replace=False)
        return [lessons[i] for i in rng.permutation([*np.flatnonzero(is_needed), *others])]

    def _needed(self) -> set[Sentence]:
        """The training questions that the cases depend on."""
        if self.testing.case.isin([ORDINARY, *CASES]).all():
            return set(_as_sentences(self._exposures))
        return set(_as_sentences(self.training[self.training.case.str.startswith("exposure")]))

    def check_training(self, sentences: Sequence[Sentence]) -> None:
        if lost := sorted(self._needed().difference(sentences)):
            raise ValueError(f"training needs {' '.join(lost[0])!r}, to teach a held-out word")
        for sentence in sorted(set(sentences).difference(self._lessons)):
            if set(sentence).intersection(self.held_out) or sentence[:-2] in self._ready.asked:
                raise ValueError(f"training may not have the sentence {' '.join(sentence)!r:.200}")

    def development(self) -> "Cogs":
        """A test for tuning, made from `training` alone, in which four other nouns are held out.

        Each keeps one of its sentences for training, and is tested on those with the other role.
        One in twenty of the sentences without them is kept back as `in_distribution`.
        """
        rows = self.training[~self.training.case.isin([label for label, _ in CASES.values()])]
        nouns: dict[str, Word] = {}
        for case in CASES:
            nouns[case] = _stand_in(rows[~rows.answer.isin(nouns.values())], case)
        chosen = set(nouns.values())
        has = rows.sentence.map(lambda text: " ".join(w for w in text.split() if w in chosen))
        plain = rows[has == ""]
        kept_back = plain.sentence.isin(plain.sentence.unique()[::20]) & (plain.case == ORDINARY)
        training, testing = [plain[~kept_back]], [plain[kept_back]]
        for case, noun in nouns.items():
            own = rows[has == noun]  # the sentences that have it once, and none of the other three
            old, new = (own.sentence[uses & (own.answer == noun)] for uses in _roles(own, case))
            training.append(own[own.sentence.isin(old[:1])].assign(case=CASES[case][0]))
            testing.append(own[own.sentence.isin(new) & ~own.sentence.isin(old)].assign(case=case))
        return Cogs(pd.concat(training), pd.concat(testing))

    def score(self, model: Any) -> pd.Series:
        """The outcomes by condition; and by case, the sentences with all their answers right."""
        each = self.each(model)
        scores = dict(each.groupby("condition", sort=False)[OUTCOMES].mean().items())
        whole = each[each.condition != "exposure"].groupby(["case", "sentence"], sort=False)
        scores["whole sentence"] = whole.answer.prod().groupby("case", sort=False).mean()
        return pd.concat(scores, names=["measure", "condition"])

    def _frame(self, prefix: Sentence) -> tuple[Frame, list[Word]]:
        """Articles are dropped, and verbs are blanked too, with the one asked about marked."""
        ordinal, role = prefix[-2:] if len(prefix) > 2 else ("", "")
        blanked = []
        nouns = []
        ordinals = iter(ORDINALS)
        for word in prefix[:-2]:
            if word in self._verbs:
                blanked.append("this verb" if next(ordinals, None) == ordinal else "a verb")
            elif word in FUNCTION_WORDS:
                blanked.append(word)
            elif word not in ARTICLES:
                blanked.append(BLANK)
                nouns.append(word)
        return (role, tuple(blanked)), nouns


def load_cogs() -> Cogs:
    cases = read_cogs("gen")
    testing = pd.concat([read_cogs("test"), cases[cases.case.isin(CASES)]])
    return Cogs(read_cogs("train"), testing)


def _as_sentences(rows: pd.DataFrame) -> list[Sentence]:
    texts = rows.sentence + " " + rows.question + " " + rows.answer
    return [(*text.split(), END) for text in texts.tolist()]


def _askable(training: pd.DataFrame, testing: pd.DataFrame) -> pd.DataFrame:
    """The questions that a model can fairly be asked. The user is told of the others."""
    known = set(" ".join([*training.sentence.unique(), *training.question.unique()]).split())
    trained = testing.sentence.isin(training.sentence)
    reasons, cases = [], []
    if trained.any():
        reasons.append(f"{trained.sum():,} questions, since training has their sentences")
    for case, rows in testing[~trained].groupby("case", sort=False):
        in_all = set.intersection(*(set(sentence.split()) for sentence in rows.sentence))
        ordinals = {question.split()[0] for question in rows.question} - known
        if str(case).startswith("prim_to_") and (unknown := in_all - known - {"."}):
            why = f"COGS teaches {min(unknown)!r} as a word alone, and that gives no question"
        elif case == "cp_recursion" and ordinals:
            why = f"training never asks about a {min(ordinals, key=ORDINALS.index)} verb"
        else:
            cases.append(case)
            continue
        reasons.append(f"the case {case}, since {why}")
    if not cases:
        raise ValueError(f"nothing is left to test. Left out: {'; '.join(reasons)}")
    for reason in reasons:
        warn(f"left out of the test: {reason}")
    return testing[~trained & testing.case.isin(cases)]


def _exposure(training: pd.DataFrame, testing: pd.DataFrame, case: str) -> pd.DataFrame:
    """The training questions that this case's held-out noun answers."""
    label, role = CASES[case]
    rows, tested = training[training.case == label], testing[testing.case == case]
    if rows.empty and tested.empty:
        return rows
    nouns = rows.answer[rows.question.str.endswith(role)].unique()
    nouns = [
        n for n in nouns if rows.sentence[rows.answer == n].nunique() == rows.sentence.nunique()
    ]
    if not nouns:
        raise ValueError(f"{case} needs training sentences of the case {label}, with one {role}")
    # Of several, as in a sentence with two verbs, it is the one that training has least.
    noun = min(nouns, key=lambda noun: (training.answer == noun).sum())
    if len(tested) and not (tested.answer == noun).any():
        raise ValueError(f"training holds {noun!r} out, but it answers no question of {case}")
    return rows[rows.answer == noun]


def _roles(rows: pd.DataFrame, case: str) -> tuple[pd.Series, pd.Series]:
    """Which questions are answered in the role that the case trains, and which in the other."""
    subjects = rows.question.str.endswith("agent") & (rows.place < rows.verb)
    if case.startswith("subj"):  # as in COGS's own cases, the object may then be a recipient too
        return subjects, ~rows.question.str.endswith("agent") & (rows.place > rows.verb)
    return rows.question.str.endswith("theme") & (rows.place > rows.verb), subjects


def _stand_in(rows: pd.DataFrame, case: str) -> Word:
    """A noun of the case's sort that has both roles, and is not so frequent as to be missed."""
    rows = rows[rows.answer.str.istitle() == case.endswith("proper")]
    old, new = (rows.answer[uses].value_counts().sort_index() for uses in _roles(rows, case))
    uses = pd.concat([old, new], axis=1, join="inner")
    uses = uses[uses.min(axis=1) >= FEWEST_USES]
    if uses.empty:
        raise ValueError(
            f"no development set can be made: for {case}, training needs another noun that has "
            f"each role {FEWEST_USES} times"
        )
    return str((uses - STAND_IN_USES).abs().sum(axis=1).idxmin())
