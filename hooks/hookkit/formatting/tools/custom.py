"""A formatter that the policy defines."""

from hookkit.formatting.formatter import Formatter


class CustomFormatter(Formatter):
    def __init__(self, name: str, command: list[str], reads_stdin: bool) -> None:
        self.name, self.command, self.reads_stdin = name, tuple(command), reads_stdin

    def build_command(self, argv: list[str], path: str) -> list[str]:
        if any("{file}" in word for word in argv):
            return [word.replace("{file}", path) for word in argv]
        return argv if self.reads_stdin else [*argv, path]
