"""The condition `database`: whether a call destroys data in a non-test database."""

lazy import re

from hookkit.core.errors import PolicyError, suggest_choice
from hookkit.core.paths import UNKNOWN
from hookkit.policy.loading import POLICY
from hookkit.policy.sections import to_list
lazy from hookkit.database.inputs import get_input_texts
lazy from hookkit.database.programs import destroys_data
lazy from hookkit.database.sql import find_losses, is_all_sql
lazy from hookkit.database.target import is_test_name, targets_test_database
lazy from hookkit.guard.context import EvaluationContext, Matches
lazy from hookkit.guard.effects.model import FileEffect
lazy from hookkit.shell.evaluate.command import Command

_DESTRUCTIVE_KEYWORDS = ("drop", "truncate", "delete", "update", "replace table")
_MONGO_DELETE_ALL = (
    r"\.(?:dropDatabase|drop)\s*\(|\.(?:deleteMany|remove|updateMany)\s*\(\s*(?:\{\s*\}|\))"
    r"|runCommand\s*\(\s*\{\s*drop(?:Database)?\s*:"
)
# Words in an MCP tool's name. The first group executes its text, the second only processes it.
_EXECUTING_TOOL_WORDS = "sql query execute exec migration statement transaction"
_NON_EXECUTING_TOOL_WORDS = (
    "search grep find issue issues comment message file files page doc docs note notes pull "
    "review explain validate lint format memory edit replace insert type fill"
)


def evaluate_condition(
    value: str | list[str],
    context: EvaluationContext,
    command: Command | None,
    effects: list[FileEffect],
) -> Matches:
    for kind in to_list(value):
        if kind not in _PREDICATES:
            hint = suggest_choice(kind, list(_PREDICATES))
            raise PolicyError(f'{POLICY}: a rule\'s "database" cannot be "{kind}". {hint}')
    return effects if all(_PREDICATES[kind](command, context) for kind in to_list(value)) else None


def _may_be_destructive(text: str) -> bool:
    """Precheck, so that read-only SQL does not import the parser."""
    lowered = text.lower()
    return any(keyword in lowered for keyword in _DESTRUCTIVE_KEYWORDS)


def _runs_destructive_sql(command: Command | None, context: EvaluationContext) -> bool:
    if command is None:
        return any(
            _is_destructive_tool_call(context.tool, t)
            for t in context.tool_texts
            if _may_be_destructive(t)
        )
    text = "\n;\n".join(get_input_texts(command, context))
    if not _may_be_destructive(text):
        return False
    return any(
        not is_test_name(loss.database)
        if loss.database
        else not targets_test_database(
            command, context, creates_tables="create table" in text.lower()
        )
        for loss in find_losses(
            text, is_mysql=command.name.startswith(("mysql", "mariadb", "mycli"))
        )
    )


def _is_destructive_tool_call(tool: str, text: str) -> bool:
    words = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", tool.rpartition("__")[2])}
    if not words.isdisjoint(_NON_EXECUTING_TOOL_WORDS.split()) and words.isdisjoint(
        ("execute", "run")
    ):
        return False
    # "Truncate logs" is valid SQL, but for most tools it is more likely the title of a task.
    looks_like_code = text.rstrip().endswith(";") or text.split()[0].isupper()
    if words.isdisjoint(_EXECUTING_TOOL_WORDS.split()) and not looks_like_code:
        return False
    sql_losses = find_losses(text, is_mysql="mysql" in tool.lower())
    return any(not is_test_name(loss.database) for loss in sql_losses) and is_all_sql(text)


def _flushes_database(command: Command | None, context: EvaluationContext) -> bool:
    if command is None:
        return False
    texts = get_input_texts(command, context)
    if command.name.startswith("mongo"):
        return any(re.search(_MONGO_DELETE_ALL, text) for text in texts)
    operands = command.args.operands
    words = [word.lower() for word in (operands[2:] if operands[:1] == ["call"] else operands)]
    if words[:1] in (["del"], ["unlink"]):
        return UNKNOWN in "".join(words) and _follows_full_key_scan(command, context)
    lines = [*words[:1], *(line for text in texts for line in text.splitlines())]
    return any(line.lower().split()[:1] in (["flushall"], ["flushdb"]) for line in lines)


def _follows_full_key_scan(command: Command, context: EvaluationContext) -> bool:
    for previous in reversed(context.get_preceding_commands(command)):
        args = previous.args
        if previous.name in ("grep", "rg"):
            return False
        if previous.name == command.name:
            if args.has_flag(["--scan"]):
                return args.get_option_values("--pattern") in ([], ["*"])
            return [word.lower() for word in args.operands] == ["keys", "*"]
    return False


def _runs_destructive_code(command: Command | None, context: EvaluationContext) -> bool:
    return command is not None and destroys_data(command, context)


def _targets_non_test_database(command: Command | None, context: EvaluationContext) -> bool:
    return command is None or not targets_test_database(command, context)


_PREDICATES = {
    "destructive_sql": _runs_destructive_sql,
    "flush": _flushes_database,
    "wiping_code": _runs_destructive_code,
    "not_test": _targets_non_test_database,
}
