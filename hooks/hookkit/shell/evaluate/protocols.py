"""Interfaces for type checking. No module imports this at run time, since `typing` is slow."""

from collections.abc import Callable
from typing import Protocol

from hookkit.shell.evaluate.command import Command
from hookkit.shell.evaluate.scope import Scope
from hookkit.shell.evaluate.streams import Streams


class EvaluatorProtocol(Protocol):
    """The evaluator interface for wrappers, which avoids a circular import."""

    commands: list[Command]
    scope: Scope
    streams: Streams
    traps: list[tuple[tuple[str, ...], str]]
    via: tuple[str, ...]

    def evaluate_code(self, text: str, stdin: str, language: str = ...) -> str: ...
    def evaluate_script(self, cwd: str, file: str, stdin: str) -> str: ...
    def read_uncommitted_file(self, cwd: str, file: str, hints: tuple[str, ...]) -> str: ...
    def run_in_new_shell(
        self, cwd: str, arguments: list[str], callback: Callable[[], str]
    ) -> str: ...
    def run_via(self, via: tuple[str, ...], callback: Callable[[], str]) -> str: ...
    def record_command(self, command: Command) -> None: ...
    def run_command(self, command: Command) -> str: ...
