"""Parsing options, values and operands. Ambiguous options are parsed both ways."""

import pytest

from hookkit.core.errors import LimitError
from hookkit.shell.programs.arguments import ProgramTable


def parse_line(line, wrappers=()):
    words = line.split()
    return ProgramTable(lambda _: list(wrappers)).parse_arguments(words[0], words)


@pytest.mark.parametrize(
    ("line", "expected_commands"),
    [
        ("timeout 5 echo a", {"echo a"}),
        ("nice -10 echo a", {"echo a"}),
        ("sudo -Eu me echo a", {"echo a"}),
        ("uv -q run --frozen --with b echo a", {"echo a"}),
        ("sudo --new=1 echo a", {"echo a"}),
        ("sudo --new -- echo a", {"echo a"}),
        ("sudo --new echo a", {"echo a", "a"}),
        ("sudo -Zu echo a", {"echo a", "a"}),
        ("timeout --new 5 echo a", {"echo a", "a"}),
        ("uv --new 1 run echo a", {"echo a"}),
        ("uv --new run echo a", {"echo a"}),
        ("docker run --new 1 --rm image echo a", {"echo a"}),
    ],
)
def test_parses_cover_every_possible_inner_command(line, expected_commands):
    assert {
        " ".join(parse.rest) for parse in parse_line(line).parses if parse.active_runs
    } == expected_commands


def test_policy_wrapper_is_parsed_like_builtin_wrapper():
    wrappers = [{"name": "vault with", "value_flags": ["--region"], "skip": 1}]
    assert parse_line("vault --new 1 with --region eu prod echo a", wrappers).rest == ["echo", "a"]


def test_too_many_parses_raise_limit_error():
    with pytest.raises(LimitError, match="sudo"):
        parse_line("sudo " + "-ZE " * 20 + "ls")


def test_a_subcommand_does_not_inherit_a_leading_option():
    assert parse_line("git -C a commit -C HEAD").working_directories == ["a"]
