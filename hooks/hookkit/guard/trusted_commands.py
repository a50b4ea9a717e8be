"""Trust the commands that a modified script already had in HEAD."""

lazy from collections.abc import Callable, Mapping

lazy from hookkit.guard.environment import CallEnvironment
lazy from hookkit.shell.evaluate.command import Command
lazy from hookkit.shell.evaluate.evaluator import ShellEvaluator


def exclude_trusted_commands(
    commands: list[Command],
    text: str,
    language: str,
    environment: CallEnvironment,
    factory: Callable[..., ShellEvaluator],
) -> list[Command]:
    """Exclude the commands of `text` that the committed version of a modified script also runs."""
    committed = environment.get_committed_texts()
    if not committed:
        return commands

    def get_command_key(command: Command) -> str:
        return ascii((command.words, command.cwd, command.redirects))

    def collect_keys(scripts: Mapping[str, str]) -> set[str]:
        evaluator = environment.create_evaluator(
            factory, lambda path: scripts.get(path, environment.load_script(path))
        )
        evaluator.evaluate(text, language)
        return set(map(get_command_key, evaluator.commands))

    trusted = collect_keys(committed) - collect_keys(dict.fromkeys(committed, ""))
    return [command for command in commands if get_command_key(command) not in trusted]
