"""Bracketed text to nested lists: the book's own notation, and the Penn Treebank's."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ..inputs import MAX_TREE_DEPTH, check_count

TOKEN = re.compile(
    r"""[()]
    | (?P<quoted>'(?:[^'\\]|\\.)+' | "(?:[^"\\]|\\.)+" | ‘[^‘’]+’ | “[^“”]+”)(?=[\s,)])
    | [^\s(),]+""",
    re.VERBOSE,
)
# In a treebank a backslash protects a bracket, and a hard space joins the parts of one leaf.
PART = r"(?:\\[()]|[^\s()])+"
PENN_TOKEN = re.compile(rf"[()]|(?<=\(){PART}|{PART}(?:\xa0{PART})*")
HARD_SPACES = ("\xa0", "\u202f")
PENN_COMMENTS = ("#", ";", "*x*")  # *x* frames the Treebank's notice
# Quoted text that begins as 's does, has a space just inside a quote, or closes a bracket first.
STRAY_QUOTES = re.compile(r"['‘](s|d|m|t|n|em|ll|re|ve)\s|.\s+\S|.+\S\s+.$|[^(]*\)|[^)]*\([^)]*$")


class BracketReader:
    """Reads one tree after another.

    `line` is where the current tree began. `doubts` has, for each kind of text that could have
    been meant in another way, a message about its first occurrence.
    """

    def __init__(self, penn: bool) -> None:
        self.penn = penn
        self.line = 0
        self.doubts = dict[str, str]()
        self._stack: list[list[Any]] = []
        self._gaps: list[set[str]] = []  # for each open node, what has parted its children

    def read(self, text: str) -> Iterator[list[Any]]:
        tokens, comments = (PENN_TOKEN, PENN_COMMENTS) if self.penn else (TOKEN, ("#",))
        gap = ""
        for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
            end = 0
            for token in tokens.finditer(line + " "):
                if not self._stack:
                    if token[0].startswith(comments):
                        break
                    self.line = number
                if not self.penn:
                    self._look(number, token, gap + line[end : token.start()])
                gap = ""
                end = token.end()
                if tree := self._push(token):
                    yield tree
            gap += line[end:] if self._stack else ""
        if self._stack:
            escaped = r"; \) closes none" if self.penn and r"\)" in text else ""
            raise ValueError(f"a bracket is never closed{escaped}")

    def advice(self) -> str:
        """What may lie behind an error."""
        hints = list(self.doubts.values())
        if not self.penn:
            hints.append('for a treebank, give format="penn"; arity=3 pads or nests uneven nodes')
        return "".join(f"; {hint}" for hint in hints)

    def _look(self, number: int, token: re.Match[str], gap: str) -> None:
        """Note how the token is parted from the one before, and whatever is doubtful in that."""
        text = token[0]
        quoted = token["quoted"]
        if not quoted and (text.count("[") != text.count("]") or text.startswith(("['", '["'))):
            raise ValueError(
                f"{text:.40} has a square bracket; write lists with round brackets, and put a "
                "word that has one in quotes"
            )
        if quoted and " " in text and STRAY_QUOTES.match(text):
            doubt = (
                f"{text:.40} is read as one quoted word; if its quotes are apostrophes or "
                'words, put each such word in the other kind of quotes, as in "\'s"'
            )
            self.doubts.setdefault("'", f"line {number}: {doubt}")
        if text.startswith("#") and ")" not in token.string[token.end() :]:
            doubt = "inside a tree, # is read as a word; comments go between trees"
            self.doubts.setdefault("#", f"line {number}: {doubt}")
        if self._stack and text != ")":
            gaps = self._gaps[-1]
            first = not self._stack[-1]
            if "," in gap:
                gaps.add("comma" if gap.startswith(",") and not first else "loose")
            elif not first:
                between_words = text != "(" and isinstance(self._stack[-1][-1], str)
                gaps.add("hard space" if gap in HARD_SPACES and between_words else "space")
            if "hard space" in gaps and len(gaps) > 1:
                raise ValueError(
                    "a hard space (U+00A0 or U+202F) could join a word's parts or part two words; "
                    "put such a word in quotes, or type an ordinary space"
                )
            if gap == "," and "space" in gaps and text[0].isdigit():
                raise ValueError("a comma before a digit parts two words; put a number in quotes")
            if "loose" in gaps or len(gaps) > 1:
                doubt = "a comma is read as parting two words; put a word that has one in quotes"
                self.doubts.setdefault(",", f"line {number}: {doubt}")

    def _push(self, token: re.Match[str]) -> list[Any] | None:
        """Take one token; return the tree that it completes, if any."""
        if token[0] == "(":
            self._stack.append([])
            self._gaps.append(set())
            check_count("a tree's depth", len(self._stack), most=MAX_TREE_DEPTH)
        elif not self._stack and token[0].startswith("["):
            raise ValueError("a tree is in square brackets; write it with round ones")
        elif not self._stack:
            raise ValueError(
                f"{token[0]!r:.40} stands outside any tree; a predicate or label goes inside its "
                "bracket, as in (see women boys)"
            )
        elif token[0] != ")":
            self._stack[-1].append(_unquoted(token[0]) if token.lastgroup else token[0])
        else:
            self._gaps.pop()
            node = self._stack.pop()
            if not node:
                raise ValueError("a tree has an empty pair of brackets")
            if not self._stack:  # a treebank wraps each tree in a bracket without a label
                wrapped = self.penn and len(node) == 1 and isinstance(node[0], list)
                return node[0] if wrapped else node
            self._stack[-1].append(node)
        return None


def _unquoted(text: str) -> str:
    """Backslashes are escapes only in a string exactly as Python would write it."""
    if "\\" in text:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            if repr(word := ast.literal_eval(text)) == text:
                return word
    return text[1:-1]
