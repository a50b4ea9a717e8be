"""Rewrite a generated runtime for Python 3.14, the newest Windows build on conda-forge.

Deleting the `lazy` keyword is not enough: lazy imports form cycles and name absent features.
"""

import ast
import functools
import json

from hookkit.launch import BUNDLE_SUFFIX, MODULE_MARKER, compute_file_digest, split_bundle

from . import replace_in_file

_IMPORT_FUNCTION = """
def _import_lazily(statement, name, cache={}):
    if name not in cache:
        exec(statement, cache)
    return cache[name]
"""


class _LazyImportRewriter(ast.NodeTransformer):
    """Replaces each use of a lazily imported name with a call that imports it."""

    def __init__(self):
        self.statements = {}
        self.lazy_modules = []

    def visit_Assign(self, node):
        if getattr(node.targets[0], "id", "") == "__lazy_modules__":
            self.lazy_modules = eval(ast.unparse(node.value))  # It has starred tuples.
        return self.generic_visit(node)

    def visit_Import(self, node):
        module = getattr(node, "module", None) or node.names[0].name
        if not node.is_lazy and module not in self.lazy_modules:
            return node
        prefix = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            self.statements[name] = f"{prefix}import {ast.unparse(alias)}"
        return ast.Pass()

    def visit_ImportFrom(self, node):
        return self.visit_Import(node)

    def visit_FunctionDef(self, node):
        outer = self.statements
        local_names = {
            child.arg if isinstance(child, ast.arg) else child.id
            for child in ast.walk(node)
            if isinstance(child, ast.arg)
            or (isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store))
        }
        self.statements = {name: text for name, text in outer.items() if name not in local_names}
        self.generic_visit(node)
        self.statements = outer
        return node

    def visit_Name(self, node):
        if node.id not in self.statements or not isinstance(node.ctx, ast.Load):
            return node
        call = f"_import_lazily({self.statements[node.id]!r}, {node.id!r})"
        return ast.parse(call, mode="eval").body


@functools.cache
def _backport_module(source):
    if b"lazy " not in source and b"__lazy_modules__" not in source:
        return source
    tree = _LazyImportRewriter().visit(ast.parse(source))
    return (_IMPORT_FUNCTION + ast.unparse(tree) + "\n").encode()


def backport_runtime(runtime):
    replace_in_file(runtime / "__main__.py", "(3, 15)", "(3, 14)")
    (runtime / "launch.py").write_bytes(_backport_module((runtime / "launch.py").read_bytes()))
    for bundle in runtime.glob("*" + BUNDLE_SUFFIX):
        sections = [
            b"\n" + MODULE_MARKER + file_name.encode() + b"\n" + _backport_module(source)
            for file_name, source in split_bundle(bundle.read_bytes()).values()
        ]
        bundle.write_bytes(b"".join(sections))
    lock = json.loads((runtime / "lock.json").read_bytes())
    lock["files"] = {n: compute_file_digest(n, (runtime / n).read_bytes()) for n in lock["files"]}
    (runtime / "lock.json").write_text(json.dumps(lock))
