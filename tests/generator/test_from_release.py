"""A project that release 1.0.0 generated becomes the same as a fresh one."""

import json
import os
import shutil

import pytest

from claude_hooks import STAGED, install, rendering
from claude_hooks.answers import Answers
from claude_hooks.plan import Plan
from claude_hooks.repo import Repo
from claude_hooks.template import Template, read_staged
from support import ROOT, Project, contents, cookiecutter, regenerate, run, unavailable, write

pytestmark = pytest.mark.generator

RELEASE = "4ff983a"
ANSWERS = {"guards": "git, secrets", "formatters": "auto", "stop_commands": "true", "log": "off"}


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = folder / "template.tar"
    if run("git", "archive", "-o", archive, RELEASE, cwd=ROOT).returncode:
        unavailable(f"the history lacks commit {RELEASE}")
    (folder / "template").mkdir()
    assert run("tar", "-xf", archive, "-C", folder / "template").returncode == 0
    answers = [f"{key}={value}" for key, value in ANSWERS.items()]
    done = cookiecutter(folder, "--no-input", *answers, template=folder / "template")
    assert done.returncode == 0, done.stderr
    return folder / "my-project"


@pytest.fixture
def project(released, tmp_path):
    """A copy that has been used, so it holds bytecode."""
    project = Project(shutil.copytree(released, tmp_path / "project"))
    assert project.verdict("git reset --hard") == "deny"
    project.edited("a.txt")
    assert project.stop().returncode == 0
    assert project.cli("doctor").returncode == 0
    assert list(project.runtime.glob("stop/__pycache__/*.pyc"))
    return project


def plan_update(root):
    template = Template(ROOT)
    answers = Answers.parse(ANSWERS, template)
    staged = {**read_staged(ROOT / STAGED), **rendering.render(template, answers)}
    return Plan(template, staged, answers, Repo(root))


def test_an_update_leaves_nothing_old_behind(project, generated):
    done = regenerate(project.root)
    assert done.returncode == 0, done.stderr
    assert contents(project.root) == contents(generated(**ANSWERS).root)
    assert not list(project.root.rglob("__pycache__"))
    assert project.verdict("git push -f") == "deny"
    assert project.cli("doctor").returncode == 0


def begin_update_and_die(root):
    """The update ends abruptly once its journal is in place."""
    plan, replace = plan_update(root), os.replace
    if pid := os.fork():
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 9
        return
    try:
        os.replace = lambda *names: (replace(*names), os._exit(9))
        install.apply(plan)
    finally:
        os._exit(1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("resumed", [False, True])
def test_no_step_has_a_module_and_a_package_of_one_name(project, generated, resumed):
    """Look at the repo after each write, where a kill could leave it."""
    if resumed:
        begin_update_and_die(project.root)
    changes = plan_update(project.root).changes
    assert changes[".claude/hooks/hookkit/policy.py"] is None
    assert changes[".claude/hooks/hookkit/policy/__init__.py"]
    for name, content in changes.items():
        Repo(project.root).apply({name: content})
        packages = [path.parent for path in project.runtime.rglob("*/__init__.py")]
        assert [each for each in packages if each.with_suffix(".py").exists()] == []
    # Every file is now written, but the run that wrote them did not get to tidy up.
    install.apply(plan_update(project.root))
    assert contents(project.root) == contents(generated(**ANSWERS).root)
    assert not list(project.runtime.glob("__pycache__/policy.*"))


def test_a_file_of_the_users_in_an_old_folder_stays(project):
    write(project.runtime, {"stop/notes.txt": "kept"})
    install.apply(plan_update(project.root))
    assert [path.name for path in (project.runtime / "stop").iterdir()] == ["notes.txt"]


def test_an_update_loses_none_of_the_users_work(project):
    rule = {"id": "house.npm", "program": "npm", "reason": "We use pnpm."}
    project.configure("guards", rules=[rule], packs=["git"])
    project.configure("stop", checks=[{"run": "true"}, {"run": "echo mine"}])
    assert project.verdict("npm i") == "deny"
    policy = project.policy()
    settings = json.loads(project.settings_file.read_bytes())
    own_hook = {"hooks": [{"type": "command", "command": ".claude/hooks/mine.sh"}]}
    settings["hooks"]["Stop"].append(own_hook)
    own = {"model": "opus", "permissions": {"allow": ["Bash(make:*)"]}}
    project.settings_file.write_text(json.dumps({**settings, **own}, indent=4))
    files = {
        ".claude/hooks/mine.sh": b"echo mine\n",
        ".claude/settings.local.json": b'{"env": {"A": "1"}}',
        ".claude/commands/ship.md": b"Ship it.\n",
    }
    write(project.root, files)
    for path in project.runtime.rglob("*.json"):  # As the repo's formatter would.
        path.write_text(json.dumps(json.loads(path.read_bytes()), indent="\t"))

    done = regenerate(project.root)

    assert done.returncode == 0, done.stderr
    assert project.policy() == policy
    settings = json.loads(project.settings_file.read_bytes())
    assert {key: settings[key] for key in own} == own
    assert own_hook in settings["hooks"]["Stop"]
    assert {name: (project.root / name).read_bytes() for name in files} == files
    assert Repo(project.root).saved_answers() == {**ANSWERS, "agents": "claude"}
    verdicts = [project.verdict(each) for each in ("npm i", "git push -f", "cat .env")]
    assert verdicts == ["deny", "deny", "allow"]
    assert project.cli("doctor").returncode == 0
