"""Detect whether an uncommitted script or inline code destroys non-test data."""

import re

from hookkit.core import paths
from hookkit.core.paths import UNKNOWN
from hookkit.database.call_scanner import CallScanner
from hookkit.database.code import CodeAnalysis
from hookkit.database.inputs import predict_file_text
from hookkit.database.target import (
    get_command_variables,
    is_test_connection,
    is_test_name,
    targets_test_database,
)
lazy from hookkit.guard.context import EvaluationContext
lazy from hookkit.shell.evaluate.command import Command

_TEST_FILE = re.compile(
    r"(?:^|/)(?:(?:tests?|__tests__|spec|e2e)/|test_[^/]*$|conftest\.py$)|[._](?:test|spec)\.\w+$"
)


def destroys_data(command: Command, context: EvaluationContext) -> bool:
    args, directory = command.args, command.get_working_directory()
    inline = args.get_option_values("-c -e -p --command --eval --execute") or [
        *args.operands,
        command.stdin,
    ]
    path, text = command.program or ("", "\n".join(inline))
    is_python = command.name.startswith(("py", "manage", "django"))

    def analyze_source(source: str) -> CodeAnalysis:
        def read_file(name: str) -> str:
            sibling_text = (
                predict_file_text(path.rpartition("/")[0], name, command, context) if path else ""
            )
            return predict_file_text(directory, name, command, context) or sibling_text

        return CodeAnalysis(CallScanner(source, is_python, args.rest[1:]), read_file)

    code = analyze_source(text)
    losses = [loss for loss in code.losses if not is_test_name(loss.database)]
    committed = context.environment.get_committed_texts().get(path, "")
    if not losses or (committed and len(code.losses) <= len(analyze_source(committed).losses)):
        return False
    if any(loss.database.strip(UNKNOWN) for loss in losses):
        return True
    variables = {**context.environ, **get_command_variables(command, context)}
    non_test_targets = [
        target
        for target in code.list_databases(variables) or [UNKNOWN]
        if target == UNKNOWN
        or not is_test_connection(target, command, context, code.creates_tables)
    ]
    if _TEST_FILE.search(
        paths.get_relative_path(path, context.resolver.root) or path.rpartition("/")[2]
    ):
        return any(paths.is_file(paths.join(directory, target)) for target in non_test_targets)
    return any(
        target != UNKNOWN or not targets_test_database(command, context)
        for target in non_test_targets
    )
