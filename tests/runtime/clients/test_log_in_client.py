"""`hookkit log` finds stopped calls in the real client's transcripts."""

import json
import secrets

from support import client, write_files


def test_stopped_commands_are_shown_masked_and_never_logged(create_project, run_session, tmp_path):
    project = create_project(guards="rm_rf, secrets")
    file_secret, inline_secret = secrets.token_hex(12), secrets.token_hex(12)
    write_files(project.root, {".env": f"PAY_KEY={file_secret}\n"})
    command = f"rm -rf first {file_secret}\nAPI_TOKEN={inline_secret} echo '\u202e'"
    run_session(
        project,
        ("Bash", {"command": "echo harmless"}),
        ("Bash", {"command": command}),
        client.build_subagent_call("tidy up"),
        "done",
        subagents={"tidy up": [("Bash", {"command": "rm -rf second"}), "done"]},
    )
    output = project.run_cli("log").stdout
    assert "    rm -rf first [hidden: PAY_KEY]\n" in output
    assert "    API_TOKEN=[hidden: API_TOKEN] echo '\\u202e'\n" in output
    assert "    rm -rf second\n" in output
    assert "--stopped" in output
    assert "harmless" not in output
    json_output = project.run_cli("log", "--stopped", "--json").stdout
    assert [entry["verdict"] for entry in json.loads(json_output)["entries"]] == ["deny", "deny"]
    assert not any(value in output + json_output for value in (file_secret, inline_secret))
    assert "rm -rf" not in project.log_file.read_text()

    transcripts = list(tmp_path.glob("home/.claude/projects/*/*.jsonl"))
    for file in transcripts:
        file.write_text(file.read_text().replace("rm -rf first", "\\u001b[2J"))
    assert "    \\x1b[2J [hidden" in project.run_cli("log").stdout
    for file in transcripts:
        file.unlink()
    assert project.run_cli("log").stdout.count("(the transcript has gone)") == 2
