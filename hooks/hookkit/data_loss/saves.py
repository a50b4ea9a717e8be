"""Recognize the commands after which the loss of a file is no longer certain."""

lazy from hookkit.guard.effects.commands import get_file_effects
lazy from hookkit.shell.evaluate.command import Command

_SAVING_ROLES = ("copy", "move", "link", "tar", "zip", "compress", "dd")
_NON_SAVING_STASH_ACTIONS = ("list", "show", "drop", "clear", "pop", "apply")


def may_save_files(command: Command) -> bool:
    """Return whether `command` copies, archives, commits or moves the content of any file."""
    args, files = command.args, command.args.spec.files
    is_redirected = bool(command.stdout and command.stdout[1] != "/dev/null")
    if command.name == "git":
        subcommand, action = [*args.operands, "", ""][:2]
        if subcommand == "diff":
            return is_redirected or args.has_option("--output")
        if subcommand == "stash":
            return action not in _NON_SAVING_STASH_ACTIONS
        return subcommand in ("add", "commit", "mv")
    if files.operands == "copy" and args.has_option(files.deletes_extra):
        return False
    may_copy = files.operands in _SAVING_ROLES or is_redirected
    return may_copy and any(effect.operation.reads for effect in get_file_effects(command))
