"""Evaluate the iterables of inline Python loops."""

import ast
lazy from collections.abc import Callable

from hookkit.core.paths import Pattern

type Item = str | list[Item]

_MAX_ITEMS = 15_000


def get_function_name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", "") or getattr(call.func, "id", ""))


class ValueEvaluator:
    def __init__(self, evaluate_text: Callable[[ast.expr], str]) -> None:
        self._evaluate_text = evaluate_text
        self.lists: dict[str, list[Item]] = {}

    def evaluate_items(self, node: ast.expr) -> list[Item] | None:
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            return [
                self.evaluate_items(element) or self._evaluate_text(element)
                for element in node.elts
            ]
        if isinstance(node, ast.Name):
            return self.lists.get(node.id)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            left, right = self.evaluate_items(node.left), self.evaluate_items(node.right)
            return None if left is None or right is None else (left + right)[:_MAX_ITEMS]
        if not isinstance(node, ast.Call):
            return None
        name = get_function_name(node)
        if name in ("list", "sorted", "set", "tuple", "reversed") and node.args:
            return self.evaluate_items(node.args[0])
        return self._evaluate_listing(name, node)

    def _evaluate_listing(self, name: str, call: ast.Call) -> list[Item] | None:
        receiver, first = (
            getattr(call.func, "value", None),
            "".join(map(self._evaluate_text, call.args[:1])),
        )
        is_method = receiver is not None and getattr(receiver, "id", "") not in ("glob", "os")
        base = self._evaluate_text(receiver) if receiver and is_method else "."
        if name not in ("glob", "iglob", "rglob", "iterdir", "scandir"):
            return None
        if name in ("iterdir", "scandir"):
            base, first, is_method = first or base, "*", True
        pattern = "**/" + first if name == "rglob" else first
        return [Pattern(f"{base}/{pattern}" if is_method else pattern)]
