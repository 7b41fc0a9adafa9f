"""COGS's formulas as trees: read the tree from a formula, and print it back."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

NONE = "none"  # the role of the main verb, and of a word that is not in the tree
NOUN_ROLES = ("agent", "theme", "recipient", "nmod")
ROLES = (NONE, *NOUN_ROLES, "ccomp", "xcomp")
NOUN, VERB, FUNCTION_WORD = KINDS = ("noun", "verb", "function word")

# Terms, once "x _ 3" is shortened to "3": "cake ( 3 )" and "eat . theme ( 1 , 3 )".
THING = re.compile(r"(\w+) \( (\d+) \)")
LINK = re.compile(r"(\w+) \. (\w+)(?: \. \w+)? \( (\d+) , (\w+) \)")


class Tree(NamedTuple):
    """A sentence, with each word's role and its head's place (0 if it has none)."""

    words: Sequence[str]
    roles: Sequence[str]
    heads: Sequence[int]


class Entry(NamedTuple):
    """What the formulas say of a word: its kind, and how they spell it."""

    kind: str
    lemma: str


class Lexicon(dict[str, Entry]):
    """The words of training. Any other word is taken for a common noun."""

    def __missing__(self, word: str) -> Entry:
        return Entry(NOUN, word.lower())


def read_tree(sentence: str, formula: str) -> Tree:
    """The tree that a formula describes."""
    words = sentence.split()
    roles = [NONE] * len(words)
    heads = [0] * len(words)
    for _, role, head, child in LINK.findall(formula.replace("x _ ", "")):
        if role == "agent" and roles[int(head)] == "xcomp":
            continue  # this is its parent's agent, which has a head already
        if child.isdigit():
            place = int(child)
        else:  # a name has no number, so take its first use that has no role yet
            place = words.index(child)
            while roles[place] != NONE:
                place = words.index(child, place + 1)
        roles[place] = role
        heads[place] = int(head)
    return Tree(words, roles, heads)


def read_lexicon(lines: Iterable[tuple[str, str]]) -> Lexicon:
    """Each word's commonest entry in pairs of a sentence and its formula."""
    uses = Counter(use for line in lines for use in _entries(*line))
    return Lexicon(use for use, _ in reversed(uses.most_common()))


def _entries(sentence: str, formula: str) -> Iterator[tuple[str, Entry]]:
    words = sentence.split()
    if len(words) == 1:  # a primitive: a word alone. A verb has an event, e.
        lemma = re.sub(r"LAMBDA \w \. ", "", formula).split()[0]
        yield sentence, Entry(VERB if "LAMBDA e" in formula else NOUN, lemma)
        return
    formula = formula.replace("x _ ", "")
    found = {int(at): Entry(NOUN, lemma) for lemma, at in THING.findall(formula)}
    names = set()
    for lemma, role, head, child in LINK.findall(formula):
        if role != "nmod":
            found[int(head)] = Entry(VERB, lemma)
        names.add(child)
    for place, word in enumerate(words):
        kind = NOUN if word in names else FUNCTION_WORD
        yield word, found.get(place, Entry(kind, word))


def print_formula(tree: Tree, lexicon: Lexicon) -> str:
    """The formula of a tree, exactly as COGS writes it."""
    words, roles, heads = tree
    lemmas = [lexicon[word].lemma for word in words]
    definite = []
    terms = []  # each after the two places by which COGS sorts it

    def variable(place: int) -> str:
        return lemmas[place] if lemmas[place].istitle() else f"x _ {place}"

    for head, child, role in _links(tree):
        if role == "nmod":
            role = f"nmod . {words[head + 1]}"  # the preposition
        term = f"{lemmas[head]} . {role} ( x _ {head} , {variable(child)} )"
        terms.append((head, child, term))
    for place, role in enumerate(roles):
        if role in NOUN_ROLES and not lemmas[place].istitle():
            term = f"{lemmas[place]} ( x _ {place} )"
            if words[place - 1].lower() == "the":
                definite.append(f"* {term} ; ")
            else:
                terms.append((place, -1, term))
    return "".join(definite) + " AND ".join(term for _, _, term in sorted(terms))


def _links(tree: Tree) -> list[tuple[int, int, str]]:
    """Each (head, child, role). An infinitive also gets its parent's agent."""
    links = [
        (head, child, role)
        for child, (head, role) in enumerate(zip(tree.heads, tree.roles))
        if role != NONE and head < len(tree.words) - 1  # never the full stop
    ]
    agents = {head: child for head, child, role in links if role == "agent"}
    return links + [
        (infinitive, agents[parent], "agent")
        for parent, infinitive, role in links
        if role == "xcomp" and parent in agents
    ]
