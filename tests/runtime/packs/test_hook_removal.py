"""Commands that delete the hooks along with other files."""

from support import commit_all

EXPECTED_ACTIONS = {
    "git sparse-checkout set src": "ask",
    "git sparse-checkout init --cone": "ask",
    "git sparse-checkout set --no-cone '/*' '!/.claude/'": "ask",
    "git sparse-checkout set --no-cone '/*' '!/docs/'": "allow",
    "git sparse-checkout set src .claude": "allow",
    "git sparse-checkout list": "allow",
    "python3 -m venv --clear .": "ask",
    "python3 -m venv --clear .venv": "allow",
    "cd .claude && uv venv --clear ..": "ask",
    "uv venv --clear": "allow",
    "npm create vite@latest . -- --overwrite": "ask",
    "npx create-vite@latest . --template react-ts --overwrite": "ask",
    "mkdir web && cd web && npx create-vite . --overwrite": "allow",
}


def test_asks_before_a_command_deletes_the_hooks(create_project):
    project = create_project(guards="git")
    commit_all(project.root)
    assert {line: project.evaluate_command(line) for line in EXPECTED_ACTIONS} == EXPECTED_ACTIONS
