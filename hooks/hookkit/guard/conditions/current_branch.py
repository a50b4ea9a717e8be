"""The conditions `branch` and `unless_branch`: the branch checked out when a call runs."""

lazy from collections.abc import Sequence

from hookkit.core import git, paths
from hookkit.core.globs import match_glob
from hookkit.guard.conditions.repository import Repo, find_repo, get_repository_location
from hookkit.policy.sections import to_list
lazy from hookkit.guard.context import EvaluationContext, Matches
lazy from hookkit.guard.effects.model import FileEffect
lazy from hookkit.shell.evaluate.command import Command

_CREATE_OPTIONS = "-b -B -c -C --create --force-create --orphan"


def evaluate_condition(
    expected: dict[str, str | list[str]],
    context: EvaluationContext,
    command: Command | None,
    effects: list[FileEffect],
) -> Matches:
    def matches_branch(location: tuple[str, str, str]) -> bool:
        branch = _get_branch(location, context.get_preceding_commands(command))
        return all(
            any(branch and match_glob(pattern, branch) for pattern in to_list(patterns))
            == (key == "branch")
            for key, patterns in expected.items()
        )

    resolver = context.resolver
    if not effects:
        location = (
            get_repository_location(command)
            if command
            else (resolver.resolve_path(resolver.cwd), "", "")
        )
        return effects if matches_branch(location) else None
    return [
        effect
        for effect in effects
        if any(matches_branch(_get_file_location(p)) for p in resolver.resolve_paths(effect))
    ] or None


def _get_file_location(path: str) -> tuple[str, str, str]:
    return git.find_worktree_root(paths.resolve_path(path)) or path, "", ""


def _get_branch(location: tuple[str, str, str], preceding: Sequence[Command]) -> str:
    repo = find_repo(*location)
    switch_target = find_switch_target(repo, location[0], preceding)
    return get_checked_out_branch(repo) if switch_target is None else switch_target


def get_checked_out_branch(repo: Repo | None) -> str:
    """Return the branch name, or "" outside a repository or if HEAD is detached."""
    lines = repo.read_lines("symbolic-ref", "--quiet", "HEAD") if repo else []
    return "".join(lines).removeprefix("refs/heads/")


def find_switch_target(
    repo: Repo | None, directory: str, preceding: Sequence[Command]
) -> str | None:
    """Return the branch that preceding commands switch this worktree to, or None if none does."""
    visited: list[str] = []
    for previous in preceding:
        if previous.name not in ("git", "gh"):
            continue
        if previous.args.key == "git worktree add":
            target = _get_new_worktree_branch(previous, directory)
        elif _is_in_worktree(previous, repo, directory):
            target = _get_target_branch(previous, repo)
        else:
            continue
        if target in ("-", "@{-1}"):
            target = _get_previous_branch(repo, visited)
        if target is not None:
            visited.append(target)
    return visited[-1] if visited else None


def _is_in_worktree(command: Command, repo: Repo | None, directory: str) -> bool:
    location = get_repository_location(command)
    command_repo = find_repo(*location)
    return (
        command_repo.worktree_root == repo.worktree_root
        if repo and command_repo
        else location[0] == directory
    )


def _get_previous_branch(repo: Repo | None, visited: list[str]) -> str:
    if visited:
        return visited[-2] if len(visited) > 1 else get_checked_out_branch(repo)
    lines = repo.read_lines("rev-parse", "--symbolic-full-name", "@{-1}") if repo else []
    return "".join(lines).removeprefix("refs/heads/")


def _get_new_worktree_branch(command: Command, directory: str) -> str | None:
    args = command.args
    created = args.get_option_values("-b -B")
    words = args.operands[2:]
    if (
        not words
        or paths.get_relative_path(
            directory, paths.resolve_path(paths.join(command.get_working_directory(), words[0]))
        )
        is None
    ):
        return None
    if args.has_flag(["-d", "--detach"]):
        return ""
    return (created or words[1:] or [words[0].rstrip("/").rpartition("/")[2]])[-1]


def _get_target_branch(command: Command, repo: Repo | None) -> str | None:
    args = command.args
    action, *names = args.operands or [""]
    if command.name == "gh":
        return paths.UNKNOWN if args.starts_with(["pr", "checkout"]) else None
    if action == "branch" and args.has_flag(["-m", "-M", "--move"]) and names:
        return names[-1] if names[:-1] in ([], [get_checked_out_branch(repo)]) else None
    if action in ("rebase", "stash") and len(names) > 1:
        return names[1] if action == "rebase" or names[0] == "branch" else None
    if action not in ("checkout", "switch"):
        return None
    if created := args.get_option_values(_CREATE_OPTIONS):
        return created[-1]
    if args.has_flag(["-d", "--detach"]):
        return ""
    if len(names) != 1 or names[0] in ("HEAD", "@") or args.has_flag(["-p", "--patch"]):
        return None
    if action == "checkout" and (args.separator_index == 1 or _is_tracked_file(repo, names[0])):
        return None
    return names[0].partition("/")[2] if args.has_flag(["-t", "--track"]) else names[0]


def _is_tracked_file(repo: Repo | None, word: str) -> bool:
    return repo is not None and not repo.resolve_commit(word) and bool(repo.list_files([word]))
