"""With the default guards, the model receives no secrets, but programs can still read them."""

import secrets

import pytest

from support import commit_all, write_files

VALUES = PAY, DATABASE, SQL, SHELL = [secrets.token_hex(12) for _ in range(4)]
DOTENV_CONTENT = f"""PORT=3000
PAY_KEY={PAY}
DATABASE_URL=postgres://app:{DATABASE}@localhost/app
SQL="Server=db;User Id=sa;Password={SQL};"
"""
MARKER = "[hidden: PAY_KEY]"
SERVER = """
import http.server, os, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])),
                                http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.handle_request).start()
status = urllib.request.urlopen("http://127.0.0.1:3000/app.yml").status
print("served", status, "with a key of", len(os.environ["PAY_KEY"]))
"""


@pytest.fixture
def project(create_project):
    project = create_project(guards="work git secrets system infra", log="payloads")
    scripts = {"show.py": "print(open('.env').read())", "server.py": SERVER}
    write_files(project.root, {**scripts, "app.yml": "KEY: 1\n", ".gitignore": ".env\n"})
    commit_all(project.root)
    write_files(project.root, {".env": DOTENV_CONTENT, "run.log": f"started\nkey {PAY}\n"})
    return project


def make_bash_call(command):
    return ("Bash", {"command": command})


def make_grep_call(glob):
    return ("Grep", {"pattern": "PAY_KEY|Password", "glob": glob, "output_mode": "content"})


def assert_no_secret_is_stored(project):
    files = [*project.store_directory.rglob("*"), *project.root.glob(".claude/**/*")]
    assert project.log_file in files
    for file in filter(lambda path: path.is_file(), files):
        content = file.read_bytes()
        assert not any(value.encode() in content for value in VALUES), file


def test_no_tool_output_exposes_secret_to_model(project, run_session):
    log = str(project.root / "run.log")
    steps = [
        (make_bash_call("grep -rn KEY ."), MARKER),
        (make_bash_call("python3 show.py"), "Password=[hidden: SQL];"),
        (make_grep_call("*"), MARKER),
        (make_grep_call("*.yml,*.env"), "secrets.env"),
        (make_grep_call("*.env,*.yml"), "secrets.env"),
        (("Read", {"file_path": str(project.root / ".env")}), "secrets.env"),
        (("Read", {"file_path": log}), MARKER),
        (("Write", {"file_path": log, "content": f"key {MARKER}"}), "run.log is forbidden"),
        (("Edit", {"file_path": log, "old_string": "started", "new_string": MARKER}), ".marker"),
        (make_bash_call("env"), "secrets.environment"),
        (make_bash_call("awk 'BEGIN { print ENVIRON[\"CI_TOKEN\"] }'"), "[hidden: CI_TOKEN]"),
        (make_bash_call("set -a; source .env; python3 server.py"), "served 200 with a key of 24"),
    ]
    write_files(
        project.root, {".claude/settings.local.json": f'{{"env": {{"CI_TOKEN": "{SHELL}"}}}}'}
    )
    received = run_session(project, *(step for step, _ in steps))["received"]
    assert len(received) == len(steps)
    for (step, expected), text in zip(steps, received):
        assert expected in text, step
        assert not any(value in text for value in VALUES), step
    assert (project.root / "run.log").read_text() == f"started\nkey {PAY}\n"
    (project.root / ".claude/settings.local.json").unlink()
    assert_no_secret_is_stored(project)


def test_user_is_notified_of_secrets_printed_by_failing_command(project, run_session):
    result = run_session(project, make_bash_call("python3 show.py; exit 1"))
    assert "has seen: PAY_KEY, DATABASE_URL, SQL. Rotate" in result["output"]
    assert_no_secret_is_stored(project)
