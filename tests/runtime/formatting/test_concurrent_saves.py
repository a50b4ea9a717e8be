"""The hook with real formatters, under concurrent writes or on a full disk."""

import shlex
import shutil

import pytest

from support import (
    commit_all,
    concurrent_writers,
    isolation,
    require_tools,
    run_process,
    write_files,
)


def inject_shell_action(project, tool, action):
    """Run the shell command `action` once, after `tool` exits and before the hook reads stdout."""
    require_tools(tool)
    output, marker = project.root.parent / "output", project.root.parent / "once"
    script = f"""#!/bin/sh
"{shutil.which(tool)}" "$@" > "{output}.$$"
if mkdir "{marker}" 2>/dev/null; then cd "{project.root}"; {action}; fi
cat "{output}.$$"
"""
    write_files(project.root, {f".venv/bin/{tool}": script})
    (project.root / ".venv/bin" / tool).chmod(0o755)
    commit_all(project.root)
    project.start_session()


def test_concurrently_appended_line_is_preserved(create_project):
    project = create_project(formatters="prettier")
    inject_shell_action(project, "prettier", "echo '// theirs' >> a.js")
    write_files(project.root, {"a.js": "a( )\n"})
    project.report_edit("a.js")
    assert (project.root / "a.js").read_text() in ("a( )\n// theirs\n", "a();\n// theirs\n")


def test_concurrent_save_at_stop_is_preserved_after_sigterm(create_project):
    project = create_project(formatters="ruff")
    # The wrapper script's parent is the hook process that this test starts.
    inject_shell_action(
        project, "ruff", "echo saved=1 | tee a.py > b.py; kill -TERM $PPID; sleep 5"
    )
    with project.agent_call():
        write_files(project.root, {"a.py": "a=1\n", "b.py": "b=1\n"})
    assert project.send_stop().returncode == 143
    for name in ("a.py", "b.py"):
        assert (project.root / name).read_text().replace(" ", "") == "saved=1\n"


@pytest.mark.parametrize("seed", range(2))
def test_no_concurrent_write_is_lost_during_formatting(create_project, seed):
    require_tools("ruff")
    project = create_project(formatters="ruff")
    commit_all(project.root)
    file = project.root / "a.py"
    file.write_text("first=1\n")
    with concurrent_writers.run_writers(file, concurrent_writers.KINDS[seed::2], seed) as names:
        for _ in range(300):
            before = file.read_text().count(" = ")
            project.report_edit(file)
            if before and file.read_text().count(" = ") > before:
                break  # A second result has been written between concurrent saves.
    assert " = " in file.read_text()
    lines = file.read_text().replace(" ", "").split()
    assert sorted(lines) == sorted(f"{name}=1" for name in ["first", *names])


@pytest.mark.parametrize(
    ("tool", "name", "line"),
    [
        ("dart", "a.dart", "var a{}=1;\n"),
        ("biome", "a.js", "let a{}=1\n"),
        ("terraform", "a.tf", "a{}=1\n"),
        ("taplo", "a.toml", "a{}=1\n"),
    ],
)
def test_full_disk_leaves_file_unchanged(create_project, tool, name, line):
    require_tools(tool)
    project, isolation_prefix = (
        create_project(formatters=tool),
        isolation.get_unshare_prefix(mounts=True),
    )
    commit_all(project.root)
    source = "".join(map(line.format, range(3000)))
    write_files(project.root, {name: source, "disk/.keep": ""})
    mount = "mount -t tmpfs -o size=256k none disk"
    script = f"""{mount} && cp {name} disk/ || exit 99
        cat /dev/zero 2>/dev/null > disk/filler
        sh -c {shlex.quote(project.get_handler_command("PostToolUse", "Edit"))}
        cp -a disk afterwards"""
    edit = {"tool_name": "Edit", "tool_input": {"file_path": project.root / "disk" / name}}
    payload, env = (
        project.build_payload("PostToolUse", **edit),
        {"CLAUDE_PROJECT_DIR": str(project.root)},
    )
    completed_process = run_process(
        *isolation_prefix, "sh", "-c", script, cwd=project.root, env=env, input=payload
    )
    assert {path.name for path in (project.root / "afterwards").iterdir()} == {name, "filler"}
    assert (project.root / "afterwards" / name).read_text() == source
    assert "No space left" in completed_process.stdout + completed_process.stderr
