"""Random commands on repos in random states, run by real bash inside a scratch directory.

Whatever unique content vanishes must have been stopped or come back through `undo`, and nothing may
be stopped that destroys none of the user's.
"""

import hashlib
import os
import random
import shlex
import shutil

import pytest

from support import commit_all, is_blocking, run_bash, run_git_command, run_process, write_files

NAMES = ["a.txt", "b.md", "src/c.py", "src/d e.txt", "src/deep/f.md", "docs/g.md", "docs/h.txt"]
STATES = ["clean", "clean", "missing", "edited", "staged", "untracked", "agent's", "agent's edit"]
IGNORED = {"dev.db": "users", "build/out.o": "rebuildable", "node_modules/m/i.txt": "rebuildable"}
COMMANDS = [
    *(
        "rm {file}",
        "rm -f {file} {other}",
        "unlink {file}",
        "rm -rf {directory}",
        "rm -f {directory}/*",
    ),
    *(
        "rm -f *.{suffix}",
        "cd {directory} && rm -rf ./*",
        'for f in {directory}/*; do rm -f "$f"; done',
    ),
    "find {directory} -name '*.{suffix}' -delete",
    "find {directory} -type f -exec rm {{}} +",
    "find {directory} -name '*.{suffix}' -print0 | xargs -0 rm -f",
    *("mv {file} {other}", "cp {file} {other}", "cat {file} > {other}", "truncate -s 0 {file}"),
    *("echo x | tee {file}", "sed -i d {file}", "mv {directory} gone && rm -r gone"),
    "cp {file} spare && rm {file}",
    'python3 -c "import os, sys; os.remove({quoted})"',
    *("git checkout -- {file}", "git restore {directory}", "git reset --hard", "git clean -fd"),
    *("git clean -fdx", "git rm -rf {directory}", "git stash -u && git reset --hard"),
]


def lay_out(project, choose):
    """Returns the contents that are the user's uncommitted work, and those that do not matter."""
    root = project.root
    states = {name: choose.choice(STATES) for name in NAMES}

    def put(wanted, author):
        files = {n: f"{author} wrote {n}\n" for n, state in states.items() if state in wanted}
        write_files(root, files)
        return files

    write_files(root, {".gitignore": "*.db\nbuild\nnode_modules\n"})
    put(("clean", "edited", "staged", "agent's edit"), "Someone")
    commit_all(root)
    staged = put(("staged",), "The user")
    run_git_command(root, "add", "-A")
    users = {**staged, **put(("edited", "untracked"), "The user")}
    ignored = {name: f"{kind}: {name}\n" for name, kind in IGNORED.items() if choose.random() < 0.7}
    write_files(root, ignored)
    project.start_session()
    with project.agent_call():
        put(("agent's", "agent's edit"), "The agent")
    rebuildable = {text for text in ignored.values() if text.startswith("rebuildable")}
    return {*users.values(), *ignored.values()} - rebuildable, rebuildable


def on_disk(root):
    found = {}
    for directory, directories, names in os.walk(root):
        directories[:] = [name for name in directories if name not in (".git", ".claude")]
        found.update({f"{directory}/{n}": (root / directory / n).read_text() for n in names})
    return found


def surviving(root, contents):
    in_git = run_git_command(root, "ls-files", "--stage") + run_git_command(
        root, "rev-list", "--objects", "--all"
    )
    present = set(on_disk(root).values())

    def blob_id(text):
        return hashlib.sha1(f"blob {len(text)}\0{text}".encode()).hexdigest()

    return {text for text in contents if text in present or blob_id(text) in in_git}


def generate_command(template, root, rng):
    """Fill `template` with random operands, for which it succeeds in a copy of `root`."""
    for attempt in range(50):
        file, other = rng.sample([*NAMES, "dev.db"], 2)
        command = template.format(
            file=shlex.quote(file),
            other=shlex.quote(other),
            quoted=repr(file),
            directory=rng.choice(["src", "src/deep", "docs", "build", "node_modules"]),
            suffix=rng.choice(["md", "txt", "db"]),
        )
        copy = shutil.copytree(root, root.with_name(f"attempt-{attempt}"))
        if run_process("bash", "-e", "-o", "pipefail", "-c", command, cwd=copy).returncode == 0:
            return command
    pytest.fail(f"`{template}` failed with all operands")


@pytest.mark.parametrize("seed", range(int(os.environ.get("HOOKKIT_TEST_SEEDS", len(COMMANDS)))))
def test_nothing_is_lost_and_nothing_is_stopped_without_need(create_project, seed):
    choose = random.Random(seed)
    project = create_project(guards="work, git")
    users, rebuildable = lay_out(project, choose)
    command = generate_command(COMMANDS[seed % len(COMMANDS)], project.root, choose)
    before = {path: text for path, text in on_disk(project.root).items() if text not in rebuildable}
    was_stopped = is_blocking(project.evaluate_command(command))
    with project.agent_call("./program" if was_stopped else command):
        run_bash(command, project.root)
    vanished = set(before.values()) - surviving(project.root, before.values())
    if was_stopped:
        assert vanished & users, f"`{command}` was stopped without need"
        return
    for path, text in before.items():
        if text in vanished:
            project.run_cli("undo", path)
            assert on_disk(project.root).get(path) == text, f"`{command}` lost {path}"


def test_what_flutter_generates_may_go_and_its_signing_key_may_not(create_project):
    project = create_project(guards="work, git")
    write_files(project.root, {".gitignore": "ios\nandroid\n"})
    commit_all(project.root)
    generated = ["Flutter/Generated.xcconfig", "Flutter/Flutter.podspec", "Podfile.lock"]
    generated += ["Flutter/flutter_export_environment.sh", "Runner/GeneratedPluginRegistrant.m"]
    write_files(project.root, {f"ios/{name}": name for name in generated})
    write_files(project.root, {"android/key.properties": "mine"})
    project.start_session()
    assert [project.evaluate_command(f"rm -rf {name}") for name in ("ios", "android")] == [
        "allow",
        "ask",
    ]
