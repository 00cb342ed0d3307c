"""Nested tuples, named tuples, lists and dicts, taken apart into their leaves and put together.

None is a container with nothing in it. Anything else is a leaf.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Structure:
    """A tree without its leaves."""

    kind: type[Any] | None = None
    """The container's type, or None for a leaf."""
    keys: tuple[Hashable, ...] = ()
    children: tuple[Structure, ...] = ()

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        """The tree that has these leaves."""
        return self._built(iter(leaves))

    def leaves_of(self, tree: Any, complaint: str, path: str) -> list[Any]:
        """What `tree` has in the place of each leaf, which may be a list that spells an array.

        Any tuple or list stands for another of its length, and a dict's keys may come in any order.
        Where the structures differ, a ValueError starts with `complaint` and calls the root `path`.
        """
        if self.kind is None and tree is not None and not isinstance(tree, dict):
            return [tree]
        found = _outermost(tree)
        if (found._family(), set(found.keys)) != (self._family(), set(self.keys)):
            raise ValueError(f"{complaint}: {path} should be {self}, got {found}")
        return [
            leaf
            for key, child in zip(self.keys, self.children, strict=True)
            for leaf in child.leaves_of(tree[key], complaint, path + self._step(key))
        ]

    def paths(self, root: str) -> list[str]:
        """How to write each leaf, as in `root[0]['x']`."""
        if self.kind is None:
            return [root]
        pairs = zip(self.keys, self.children, strict=True)
        return [path for key, child in pairs for path in child.paths(root + self._step(key))]

    def __str__(self) -> str:
        if self.kind is None:
            return "one array"
        if self.kind is type(None):
            return "None"
        if issubclass(self.kind, dict):
            return f"a dict with the keys {list(self.keys)}"
        return f"a {self.kind.__name__} of {len(self.keys)}"

    def _family(self) -> type | None:
        if self.kind is None or self.kind is type(None):
            return self.kind
        return dict if issubclass(self.kind, dict) else tuple

    def _step(self, key: Any) -> str:
        fields = getattr(self.kind, "_fields", None)
        return f".{fields[key]}" if fields else f"[{key!r}]"

    def _built(self, leaves: Iterator[Any]) -> Any:
        if self.kind is None:
            return next(leaves)
        if self.kind is type(None):
            return None
        entries = [child._built(leaves) for child in self.children]
        if issubclass(self.kind, dict):
            return self.kind(zip(self.keys, entries, strict=True))
        make: Any = getattr(self.kind, "_make", self.kind)
        return make(entries)


LEAF = Structure()


def _outermost(tree: Any) -> Structure:
    """Without the children. A subclass whose constructor is unknown counts as its base."""
    if isinstance(tree, tuple):
        return Structure(type(tree) if hasattr(tree, "_make") else tuple, tuple(range(len(tree))))
    if isinstance(tree, list):
        return Structure(list, tuple(range(len(tree))))
    if isinstance(tree, dict):
        return Structure(OrderedDict if isinstance(tree, OrderedDict) else dict, tuple(tree))
    return Structure(type(None)) if tree is None else LEAF


def flatten(tree: Any, is_leaf: Callable[[Any], bool] | None = None) -> tuple[list[Any], Structure]:
    """The leaves in order, and the structure. `is_leaf` may declare containers to be leaves."""
    outer = LEAF if is_leaf is not None and is_leaf(tree) else _outermost(tree)
    if outer.kind is None:
        return [tree], LEAF
    parts = [flatten(tree[key], is_leaf) for key in outer.keys]
    leaves = [leaf for own, _ in parts for leaf in own]
    return leaves, Structure(outer.kind, outer.keys, tuple(child for _, child in parts))


def is_list_of_numbers(value: Any) -> bool:
    """Whether it spells one array, as `[[1, 0], [0, 1]]` does."""
    if not isinstance(value, list):
        return False
    leaves, _ = flatten(value, lambda entry: not isinstance(entry, list))
    return bool(leaves) and all(isinstance(leaf, int | float | complex) for leaf in leaves)
