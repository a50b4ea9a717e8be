"""Translate the statically known effects of a `python -c` program to shell commands."""

import ast
import warnings
from pathlib import PurePosixPath

from hookkit.core.paths import UNKNOWN, Pattern, join
from hookkit.shell.evaluate.python_values import ValueEvaluator, get_function_name
lazy from hookkit.shell.evaluate.python_values import Item

_SUBPROCESS_FUNCTIONS = (
    "system popen run call check_call check_output Popen getoutput getstatusoutput".split()
)
_PROGRAM_FOR_PATH_METHOD = {
    **dict.fromkeys(("read_text", "read_bytes"), "cat"),
    **dict.fromkeys(("write_text", "write_bytes"), "tee"),
    "unlink": "rm",
}
_PROGRAM_FOR_FUNCTION = {
    **dict.fromkeys(("os.remove", "os.unlink"), "rm"),
    **dict.fromkeys(("os.rename", "os.replace", "shutil.move"), "mv"),
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile"), "cp"),
}
_PROGRAM_FOR_OPEN_MODE = {"w": "tee", "+": "tee", "x": "touch", "a": "tee -a"}
_MAX_ITERATIONS = 30_000
_MKDTEMP_DIRECTORY = UNKNOWN + "/temp"
_PARSABLE_UNKNOWN = "\u02ad"  # Replaces UNKNOWN, which Python's parser rejects.


def translate_python(program: str) -> list[str | list[str]]:
    """Return the equivalent commands, each as shell source or an argument list."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(program.replace(UNKNOWN, _PARSABLE_UNKNOWN))
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return []  # Python would not run it either.
    visitor = _ProgramVisitor()
    try:
        visitor.visit(tree)
    except RecursionError:
        visitor.commands.append(UNKNOWN)
    return visitor.commands


class _ProgramVisitor:
    """Visits a program in order, and a loop body once for each known item."""

    def __init__(self) -> None:
        self.commands: list[str | list[str]] = []
        self._variables: dict[str, str] = {}
        self._assigned: dict[str, ast.expr] = {}
        self._values = ValueEvaluator(self._evaluate_text)
        self._iteration_count = 0
        self._chdir_prefix: list[str] = []  # The `env -C` words that reproduce `chdir`.

    def _evaluate_text(self, node: ast.expr) -> str:
        return _evaluate_string(node, self._variables)

    def visit(self, node: ast.AST) -> bool:
        """Visit `node`, and return whether it always ends in `continue`."""
        if isinstance(node, ast.For):
            self.visit(node.iter)
            for item in self._get_loop_items(node.iter):
                self._bind_target(node.target, item)
                any(map(self.visit, node.body))
            any(map(self.visit, node.orelse))
        elif isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
            self._visit_comprehension(node.elt, node.generators)
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.ListComp):
            self._bind_target(
                node.targets[0], self._visit_comprehension(node.value.elt, node.value.generators)
            )
        else:
            for child in ast.iter_child_nodes(node):
                self.visit(child)
        if isinstance(node, ast.Assign) and not isinstance(node.value, ast.ListComp):
            items = self._values.evaluate_items(node.value)
            self._bind_target(
                node.targets[0], self._evaluate_text(node.value) if items is None else items
            )
            self._assigned[getattr(node.targets[0], "id", "")] = node.value
        elif isinstance(node, ast.AugAssign):
            self._bind_target(node.target, UNKNOWN)
        elif isinstance(node, ast.Call):
            self._visit_call(node)
        return isinstance(node, ast.Continue)

    def _get_loop_items(self, node: ast.expr) -> list[Item]:
        items = self._values.evaluate_items(node)
        self._iteration_count += len(items or ())
        if items is None or self._iteration_count > _MAX_ITERATIONS:
            return [UNKNOWN]
        return items or [UNKNOWN]

    def _bind_target(self, target: ast.expr, item: Item) -> None:
        if isinstance(target, (ast.Tuple, ast.List)):
            has_same_length = isinstance(item, list) and len(item) == len(target.elts)
            for index, part in enumerate(target.elts):
                self._bind_target(part, item[index] if has_same_length else UNKNOWN)
        elif isinstance(target, ast.Name):
            self._values.lists.pop(target.id, None)
            if isinstance(item, list):
                self._values.lists[target.id], item = item, UNKNOWN
            self._variables[target.id] = item if len(item) < 10_000 else item[:10_000]

    def _visit_comprehension(
        self, element: ast.expr, generators: list[ast.comprehension]
    ) -> list[Item]:
        if not generators:
            self.visit(element)
            return [self._evaluate_text(element)]
        self.visit(generators[0].iter)
        results: list[Item] = []
        for item in self._get_loop_items(generators[0].iter):
            self._bind_target(generators[0].target, item)
            for condition in generators[0].ifs:
                self.visit(condition)
            results += self._visit_comprehension(element, generators[1:])
        return results

    def _visit_call(self, node: ast.Call) -> None:
        name, receiver = get_function_name(node), getattr(node.func, "value", None)
        if name in ("append", "extend", "add") and isinstance(receiver, ast.Name) and node.args:
            if receiver.id in self._values.lists:
                added = node.args[0] if name == "extend" else ast.List(node.args[:1])
                added_items = self._get_loop_items(added)
                self._values.lists[receiver.id] = self._values.lists[receiver.id] + added_items
        elif name == "map" and len(node.args) == 2:
            for item in self._get_loop_items(node.args[1]):
                self._bind_target(ast.Name("the item"), item)
                self._visit_call(ast.Call(node.args[0], [ast.Name("the item")], []))
        elif name == "chdir" and node.args:
            target = self._evaluate_text(node.args[0])
            self._chdir_prefix = ["env", "-C", join([".", *self._chdir_prefix][-1], target)]
        elif name not in _SUBPROCESS_FUNCTIONS:
            if words := _translate_file_call(node, self._variables):
                self.commands.append(self._chdir_prefix + words)
        elif arguments := node.args + [keyword.value for keyword in node.keywords]:
            first = self._assigned.get(getattr(arguments[0], "id", "?"), arguments[0])
            # A list of words may be written `[...]` or `[...] + more`.
            items = getattr(getattr(first, "left", first), "elts", None)
            self.commands.append(
                [self._evaluate_text(x) for x in items]
                if items
                else self._evaluate_text(arguments[0])
            )


def _translate_file_call(call: ast.Call, variables: dict[str, str]) -> list[str]:
    """Return the command with the same file effects as `call`, or [] if it has none."""
    name, receiver = get_function_name(call), getattr(call.func, "value", None)
    qualified_name = f"{getattr(receiver, 'id', '')}.{name}"
    keyword_paths = [k.value for k in call.keywords if k.arg in ("path", "file", "src", "dst")]
    texts = [_evaluate_string(argument, variables) for argument in call.args + keyword_paths]
    if qualified_name in _PROGRAM_FOR_FUNCTION:
        return [_PROGRAM_FOR_FUNCTION[qualified_name], "--", *texts[:2]]
    if qualified_name == "os.truncate":
        return ["tee", "--", *texts[:1]]
    if name == "copytree" and len(texts) > 1:  # By default it rejects an existing target.
        merges = any(keyword.arg == "dirs_exist_ok" for keyword in call.keywords)
        return ["cp", "-rT" if merges else "-rTn", "--", *texts[:2]]
    if name in ("rename", "replace") and receiver and len(texts) == 1:
        return ["mv", "--", _evaluate_string(receiver, variables), *texts]
    if receiver is None and name in ("remove", "unlink"):  # As after `from os import remove`.
        return ["rm", "--", *texts[:1]]
    if name == "rmtree":
        # It never prompts, so it counts as forced, except on the program's own temp directory.
        return ["rm", "-r" if texts[:1] == [_MKDTEMP_DIRECTORY] else "-rf", "--", *texts[:1]]
    if receiver and qualified_name not in ("io.open", "codecs.open"):  # A method of a Path.
        texts.insert(0, _evaluate_string(receiver, variables))
    if name == "open":
        modes = texts[1:2] + [
            _evaluate_string(k.value, variables) for k in call.keywords if k.arg == "mode"
        ]
        program = next(
            (p for letter, p in _PROGRAM_FOR_OPEN_MODE.items() if letter in "".join(modes)), "cat"
        )
        return [*program.split(), "--", *texts[:1]]
    return (
        [_PROGRAM_FOR_PATH_METHOD[name], "--", *texts[:1]]
        if name in _PROGRAM_FOR_PATH_METHOD
        else []
    )


def _evaluate_string(node: ast.expr, variables: dict[str, str]) -> str:
    """Statically evaluate `node` to a string or path."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value.replace(_PARSABLE_UNKNOWN, UNKNOWN)
    if isinstance(node, ast.Name):
        return variables.get(node.id, UNKNOWN)
    if isinstance(node, ast.Attribute) and node.attr in (
        "name",
        "suffix",
        "stem",
        "parent",
        "path",
    ):
        path = _evaluate_string(node.value, variables)
        if UNKNOWN in path or isinstance(path, Pattern):
            return UNKNOWN
        return path if node.attr == "path" else str(getattr(PurePosixPath(path), node.attr))
    if isinstance(node, ast.JoinedStr):
        return "".join(_evaluate_string(part, variables) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        return _evaluate_string(node.value, variables)
    if isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Div)):
        separator = "/" if isinstance(node.op, ast.Div) else ""
        return (
            _evaluate_string(node.left, variables)
            + separator
            + _evaluate_string(node.right, variables)
        )
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        return _evaluate_string(node.left, variables).replace("%s", UNKNOWN)
    if isinstance(node, ast.Call):
        name, receiver = get_function_name(node), getattr(node.func, "value", None)
        if name == "format" and receiver:
            return _evaluate_string(receiver, variables).replace("{}", UNKNOWN)
        if name in ("Path", "str") and len(node.args) == 1:
            return _evaluate_string(node.args[0], variables)
        if name == "Path" and not node.args:
            return "."
        if name in ("Path", "expanduser", "abspath", "str") or (name == "join" and node.args[1:]):
            return "/".join(
                _evaluate_string(item, variables) for item in node.args or filter(None, [receiver])
            )
        if name == "split" and receiver and not node.args[1:]:
            return _evaluate_string(
                node.args[0] if getattr(receiver, "id", "") == "shlex" else receiver, variables
            )
        return {"home": "~", "cwd": ".", "getcwd": ".", "mkdtemp": _MKDTEMP_DIRECTORY}.get(
            name, UNKNOWN
        )
    return UNKNOWN
