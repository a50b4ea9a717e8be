"""Run a handler command in a chosen shell, with a chosen set of Pythons."""

import os
import shutil

from . import require_tools, run_process, skip_unavailable, write_files

SHELLS = {
    "sh": ["sh", "-c"],
    "bash": ["bash", "-c"],
    "pwsh": ["pwsh", "-NoProfile", "-NonInteractive", "-Command"],
}


def get_shell_argv(name):
    require_tools(name)
    program, *arguments = SHELLS[name]
    return [shutil.which(program), *arguments]


def get_old_python():
    return os.environ.get("HOOKKIT_TEST_OLD_PYTHON") or skip_unavailable(
        "HOOKKIT_TEST_OLD_PYTHON does not name a Python older than 3.15"
    )


def create_path_env(directory, **scripts):
    """Return an environment whose PATH contains `scripts` and no other Python."""
    write_files(directory, scripts)
    for name in scripts:
        (directory / name).chmod(0o755)
    for name in ("grep", "git", "bash", "dirname", "readlink", "env"):
        if not (directory / name).exists():
            (directory / name).symlink_to(shutil.which(name))
    return {"PATH": str(directory)}


def run_guard(project, shell, command="rm -rf \u00e9", handler_command=None, cwd="/", **env):
    payload = project.build_payload("PreToolUse", tool_name="Bash", tool_input={"command": command})
    env = {"CLAUDE_PROJECT_DIR": str(project.root), **env}
    return run_process(
        *shell,
        handler_command or project.get_handler_command("PreToolUse"),
        cwd=cwd,
        env=env,
        input=payload,
    )
