"""How often each noun of a CoNLL-U treebank is a subject, and how often an object."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .inputs import FilePath, check_choice, opened

COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
NEEDED = ["id", "deprel", "head", "form", "lemma", "upos", "xpos"]
ID = re.compile(r"_?|0|[1-9]\d*(-[1-9]\d*)?|\d+\.[1-9]\d*")
HEAD = re.compile(r"_|0|-?[1-9]\d*")
RELATION = re.compile(r"[a-z_]+(:.+)?")
KINDS = {"NOUN": "noun", "PROPN": "noun", "PRON": "pronoun"}
OTHER_TAGS = "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NUM PART PUNCT SCONJ SYM VERB X"
# The last two are the names that UD had before version 2, and that some parsers still write.
ROLES = {"nsubj": "subject", "obj": "object", "nsubjpass": "subject", "dobj": "object"}
NO_LEMMA = ("_", "", "unknown", "<unknown>")  # what lemmatisers write when they give up
KEYS = ["document", "word", "kind", "relation"]
BLOCK = 100  # sentences, which stand in for a document where none is marked
COUNTS = Path(__file__).with_name("treebank_counts")
CELL = r"[^\t]*+\t"
# For speed: a sound line whose word neither starts a sentence nor is a subject or an object.
PASSED_OVER = re.compile(
    rf"(?!1\t|0)\d++\t{CELL * 5}(?!0\d)\d++\t(?!nsubj|d?obj)[a-z]++(?::[a-z]++)?\t{CELL}\S"
).match
WORD_LINE = re.compile(r"^1(\t[^\t\n]+){5}\t(\d+|_)\t[A-Za-z_][^\t\n]*(\t[^\t\n]+){2}\s*$", re.M)


class Use(NamedTuple):
    """A subject or an object."""

    word: str
    kind: str  # "noun", "pronoun", or "" for any other word
    relation: str
    head: str  # the id of its verb


def count_roles(path: FilePath, transitive: bool = False) -> pd.DataFrame:
    """How often each noun of the CoNLL-U file `path` is a `subject` (nsubj) and an `object` (obj).

    There is a row for each lower-case lemma of a noun or proper noun that is either.
    A subtype such as nsubj:pass counts as its main relation. With `transitive`, a subject counts
    only if its verb is active and has an object.
    """
    rows = _counts(path, "", transitive)
    return rows[rows.kind == "noun"].groupby("word")[["subject", "object"]].sum()


def read_roles(path: FilePath, by: str = "", transitive: bool = False) -> pd.DataFrame:
    """As `count_roles`, with pronouns too, and a row for each word and relation in each document.

    The columns are `document`, `word`, `kind` ("noun" or "pronoun"), `relation`, `subject` and
    `object`. Documents start at `# newdoc`, and sentences before any are cut into blocks of 100.
    If `by` names a comment, sentences with the same value of it are one document instead.
    """
    return _counts(path, by, transitive).groupby(KEYS, as_index=False).sum()


def english_roles(name: str, transitive: bool = False) -> pd.DataFrame:
    """What `read_roles` gives for the English treebank "ewt" or "childes". It needs no download.

    The counts keep the treebanks' licence, CC BY-SA 4.0. Cite Silveira et al. (2014) for EWT,
    and Yang et al. (2025) for CHILDES.
    """
    check_choice("name", name, ("ewt", "childes"))
    path = COUNTS / (f"{name}-transitive.csv.gz" if transitive else f"{name}.csv.gz")
    return pd.read_csv(path, keep_default_na=False)  # "null" is a word


def refuse_conllu(text: str, wanted: str) -> None:
    """For the other readers: name CoNLL-U when it comes in place of what is `wanted`."""
    if WORD_LINE.search(text[:100_000]):
        raise ValueError(f"this is a CoNLL-U treebank, not {wanted}; count_roles reads those")


def _counts(path: FilePath, by: str, transitive: bool) -> pd.DataFrame:
    """The rows of `read_roles`, before those that differed only by capitals are added up."""
    found = Counter[tuple[str, str, str, str]]()
    for document, uses in _by_document(path, by):
        for word, kind, relation, _ in _transitive(uses) if transitive else uses:
            if kind:
                found[document, word, kind, relation] += 1
    if not found:
        where = " in a transitive clause" if transitive else ""
        raise ValueError(
            f"{path} has no word tagged NOUN, PROPN or PRON whose relation is nsubj or obj{where}: "
            "it must have its words, and the tags and relations of Universal Dependencies"
        )
    rows = pd.DataFrame(list(found), columns=KEYS)
    rows["word"] = rows.word.map(_lower_case({key[1] for key in found}))
    roles = rows.relation.map({relation: _role(relation) for relation in rows.relation.unique()})
    times = pd.Series(list(found.values()))
    return rows.assign(subject=times * (roles == "subject"), object=times * (roles == "object"))


def _transitive(uses: list[Use]) -> list[Use]:
    """The objects, and the ordinary subjects of their verbs."""
    objects = [use for use in uses if _role(use.relation) == "object"]
    verbs = {use.head for use in objects} - {"_"}
    return objects + [use for use in uses if use.relation == "nsubj" and use.head in verbs]


def _lower_case(words: Iterable[str]) -> dict[str, str]:
    """Each word in lower case. A capital I is Turkish ı where the file has the word so too."""
    whole = {word: unicodedata.normalize("NFC", word).replace("İ", "i") for word in words}
    known = {word.lower() for word in whole.values()}
    dotless = {word: text.replace("I", "ı").lower() for word, text in whole.items()}
    return {w: dotless[w] if dotless[w] in known else text.lower() for w, text in whole.items()}


def _by_document(path: FilePath, by: str) -> Iterator[tuple[str, list[Use]]]:
    """Each sentence's document and uses."""
    document = ""
    marked = False
    for number, (comments, uses) in enumerate(_sentences(path)):
        if by:
            if not (document := _values(comments).get(by, "")):
                raise ValueError(f"{path}: sentence {number + 1} has no comment '# {by} = ...'")
        elif "newdoc" in "".join(comments):
            for key, value in _values(comments).items():
                if key in ("newdoc", "newdoc id", "newdoc_id"):
                    document = value or f"from sentence {number + 1}"
                    marked = True
        if not (by or marked):
            document = f"block {number // BLOCK + 1}"
        yield document, uses


def _values(comments: list[str]) -> dict[str, str]:
    parts = (comment[1:].partition("=") for comment in comments)
    return {key.strip(): value.strip() for key, _, value in parts}


def _sentences(path: FilePath) -> Iterator[tuple[list[str], list[Use]]]:
    """Each sentence's comments and uses, one at a time, so that a file may be of any size.

    A line that is cut or askew is refused, lest it drop a use.
    """
    width, place, naming = _layout(COLUMNS)
    sentence: tuple[list[str], list[Use]] | None = None
    comments: list[str] = []
    first_id = None
    usual = True  # the columns are CoNLL-U's own
    with opened(path) as file:
        for number, line in enumerate(file, 1):
            if first_id == "1" and usual and PASSED_OVER(line):
                continue
            line = line.strip().removeprefix("\ufeff")  # `cat` leaves each file's byte-order mark
            if not line:
                first_id = None
                continue
            if line[0] == "#":
                comments.append(line)
                if line.startswith("# global.columns"):
                    columns = line.partition("=")[2].lower().split()
                    width, place, naming = _layout(columns)
                    usual = columns == COLUMNS
                continue
            cells = line.split("\t") if "\t" in line else re.split(" {2,}", line)
            try:
                if len(cells) < width:
                    raise ValueError(f"it has only {len(cells)} of {width} columns, parted by tabs")
                cells.append("_")  # for any column that the file lacks
                word_id, relation, head = _checked(place(cells))
                use = Use(*_name(naming(cells)), relation, head) if relation else None
            except ValueError as error:
                raise ValueError(f"{path}: line {number} is not CoNLL-U: {error}") from None
            # Files that were joined may lack the blank line between them.
            if word_id and (first_id is None or word_id == first_id):
                if sentence:
                    yield sentence
                first_id = word_id
                sentence = (comments, [])
                comments = []
            if use and sentence:
                sentence[1].append(use)
    if sentence:
        yield sentence


def _layout(columns: list[str]) -> tuple[int, itemgetter, itemgetter]:
    """A line's width, and how to get the cells that `_checked` and `_name` take."""
    at = [columns.index(name) if name in columns else -1 for name in NEEDED]
    return len(columns), itemgetter(*at[:3]), itemgetter(*at[3:])


@lru_cache(maxsize=100_000)
def _checked(cells: tuple[str, str, str]) -> tuple[str, str, str]:
    """A word's id, its relation if it is a subject or an object, and its head."""
    word_id = cells[0]
    relation = cells[1].strip().lower()
    head = cells[2]
    if not RELATION.fullmatch(relation):
        raise ValueError(f"{relation!r} is no relation of Universal Dependencies")
    start, _, end = word_id.partition("-")
    if not (ID.fullmatch(word_id) and HEAD.fullmatch(head)) or (end and int(end) < int(start)):
        raise ValueError(f"the id {word_id!r:.30} and the head {head!r:.30} must be numbers")
    if end or "." in word_id:  # a multi-word token or an empty node
        return "", "", head
    return word_id, relation if _role(relation) else "", head


@lru_cache(maxsize=100_000)
def _name(cells: tuple[str, ...]) -> tuple[str, str]:
    """What a subject or object is counted as, and its kind."""
    form, lemma, tag, morphemes = map(str.strip, cells)
    if tag not in KINDS and tag not in OTHER_TAGS.split():
        raise ValueError(f"{tag!r} is no part of speech of Universal Dependencies")
    kind = KINDS.get(tag, "")
    name = _noun(form, lemma, morphemes) if kind == "noun" else form  # "him" has the lemma "he"
    return name, kind if name != "_" else ""


def _role(relation: str) -> str | None:
    return ROLES.get(relation.partition(":")[0])


def _noun(form: str, lemma: str, morphemes: str) -> str:
    """A noun's name, which must be the same in either role."""
    if lemma in NO_LEMMA and not (lemma.isalpha() and form.lower().startswith(lemma)):
        return form
    if not re.search(r"\+[가-힣ㄱ-ㅎ]", lemma):
        return lemma
    # A Korean lemma lists its morphemes. The particles, whose tags start with J, mark the role.
    parts, tags = lemma.split("+"), morphemes.upper().split("+")
    if len(parts) != len(tags):
        raise ValueError(f"the lemma {lemma!r} may hold a particle, but lacks a tag for each part")
    return "".join(part for part, tag in zip(parts, tags) if not tag.startswith("J")) or form
