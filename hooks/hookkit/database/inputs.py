"""Find the text that a database client receives for execution."""

from hookkit.core import paths
from hookkit.core.paths import UNKNOWN
lazy from hookkit.guard.context import EvaluationContext
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.syntax import printing

FILE_DATABASES = ("sqlite3", "sqlite", "duckdb")
_CODE_OPTIONS = "-c -e -q -Q -s -cmd --command --execute --query --eval --init-command"
_FILE_OPTIONS = "-f -i -init --file --input-file --queries-file"
_INCLUDES = (".read", "\\i", "\\ir", "\\include", "source", "\\.", ":r")


def get_launchers(command: Command, context: EvaluationContext) -> list[Command]:
    """Return the commands that launch `command`, such as `docker exec`, outermost first."""
    chain = [command]
    for previous in reversed(context.get_preceding_commands(command)):
        if len(previous.via) < len(chain[0].via):
            chain.insert(0, previous)
    return chain[:-1]


def get_input_texts(command: Command, context: EvaluationContext) -> list[str]:
    """Return the text of the arguments, of stdin, and of the uncommitted files that they name."""
    args, directory = command.args, command.get_working_directory()
    texts = args.get_option_values(_CODE_OPTIONS)
    files = args.get_option_values(_FILE_OPTIONS)
    if command.name in FILE_DATABASES:
        texts += args.operands[1:]
    elif command.name in ("turso", "supabase", "wp"):
        texts += args.operands[2:]
    elif command.name.lower() == "invoke-sqlcmd":
        texts += args.operands
        files += [word for word in args.operands if word.endswith(".sql")]
    elif command.name == "bq":
        texts += args.operands[1:]
    elif command.name.startswith("mongo"):
        files += [word for word in args.operands if word.endswith(".js")]
    texts += [predict_file_text(directory, file, command, context) for file in files]
    texts.append(command.stdin)
    if command.stdin.startswith(UNKNOWN) and command.stdin != UNKNOWN:
        texts += _read_piped_files(command, context)
        if any(
            "sqlflush" in other.args.operands for other in context.get_preceding_commands(command)
        ):
            texts.append(f"TRUNCATE {UNKNOWN}")  # Django prints this for every table.
    return [_expand_includes(text, command, context) for text in texts]


def _read_piped_files(command: Command, context: EvaluationContext) -> list[str]:
    chain = [*get_launchers(command, context), command]
    files = [
        (other.cwd, file)
        for other in chain
        for operator, file in other.redirects
        if operator == "<"
    ]
    for producer in context.get_preceding_commands(chain[0])[-1:]:
        if producer.name == "cat" and not producer.stdout and not files:
            files = [(producer.cwd, file) for file in producer.args.operands]
    return [predict_file_text(directory, file, command, context) for directory, file in files]


def _expand_includes(text: str, command: Command, context: EvaluationContext) -> str:
    lines = text.split("\n")
    for index, line in enumerate(lines):
        keyword, _, file = line.strip().partition(" ")
        if keyword.lower() in _INCLUDES:
            lines[index] = (
                predict_file_text(
                    command.get_working_directory(), file.strip(" ;'\""), command, context
                )
                + "\n;"
            )
    return "\n".join(lines)


def predict_file_text(
    directory: str, file: str, command: Command, context: EvaluationContext
) -> str:
    """Return `file`'s text when `command` runs, if uncommitted or written by the command line."""
    path = paths.normalize_path(paths.join(directory, file))
    text = "" if UNKNOWN in path else context.environment.load_script(path)
    for writer in context.get_preceding_commands(command):
        targets = [writer.stdout] if writer.stdout else []
        if writer.name == "tee":
            targets += [(">>" if writer.args.appends else ">", f) for f in writer.args.operands]
        for operator, target in targets:
            if paths.normalize_path(paths.join(writer.cwd, target)) == path:
                text = (text if operator == ">>" else "") + _get_output(writer)
    return text


def _get_output(command: Command) -> str:
    if command.name in ("echo", "printf"):
        return (printing.format_echo if command.name == "echo" else printing.format_printf)(
            command.words[1:]
        )
    return command.stdin if command.name in ("cat", "tee") else ""
