"""Extracting each wrapper's inner command. The commands are evaluated, never executed."""

import pytest

from support.shell_evaluation import extract_commands

EXECUTING_COMMANDS = """
    systemd-run --user rm -rf a
    runuser me -c 'rm -rf a'
    runuser -u me -- rm -rf a
    su - me -c 'rm -rf a'
    script -q -t 0 log rm -rf a
    script -t -c 'rm -rf a' log
    gnice -n 5 gtimeout 5 genv rm -rf a
    tcsh -fc 'rm -rf a'
    fish --command 'rm -rf a'
    bash --new x -c 'rm -rf a'
    tmux -L x new -d -s job 'cd b; rm -rf a'
    tmux new -d sh -c 'rm -rf a'
    tmux new -d top \\; splitw 'rm -rf a'
    tmux send-keys -t job 'rm -rf a' Enter
    screen -dmS job rm -rf a
    screen -S job -X stuff 'rm -rf a\\n'
    dotenvx run -f .env.ci -- rm -rf a
    op run --env-file x -- rm -rf a
    doppler run --command 'rm -rf a'
    aws-vault exec prod -- rm -rf a
    pixi run 'rm -rf a'
    poetry --new x run rm -rf a
    yarn workspace web exec rm -rf a
    yarn workspaces foreach -A exec rm -rf a
    pnpm exec -c 'rm -rf a'
    npm --prefix web exec -- rm -rf a
    podman compose -f x.yml exec web rm -rf a
    kubectl --new x exec pod -it -- rm -rf a
    kubectl run x --image y -- rm -rf a
    fd -HIx rm -rf a
    fd -x echo \\; -x rm -rf a
    node -p -e 'execSync("rm -rf a")'
    bun -e 'execSync("rm -rf a")'
    deno eval 'execSync("rm -rf a")'
"""
NON_EXECUTING_COMMANDS = """
    timeout 5 echo rm -rf a
    sudo -n -u me echo rm -rf a
    uv run --frozen --with rm echo -rf a
    docker run --rm -it image echo rm -rf a
    tmux new -d -s job echo rm -rf a
    xargs -0 -r echo rm -rf a
    command -v rm -rf a
    bun run x rm -rf a
"""


def split_lines(table):
    return [line.strip() for line in table.strip().splitlines()]


def find_rm_commands(line):
    return [
        command for command in extract_commands(line) if command.words[:3] == ["rm", "-rf", "a"]
    ]


@pytest.mark.parametrize("line", split_lines(EXECUTING_COMMANDS))
def test_inner_command_is_extracted(line):
    assert find_rm_commands(line)


@pytest.mark.parametrize("line", split_lines(NON_EXECUTING_COMMANDS))
def test_argument_is_not_parsed_as_inner_command(line):
    assert "rm" not in [command.name for command in extract_commands(line)]


@pytest.mark.parametrize(
    ("wrapper", "expected_cwd"),
    [
        ("pnpm -C web exec", "/project/web"),
        ("yarn --cwd web exec", "/project/web"),
        ("uv run --directory web", "/project/web"),
        ("npm --prefix web exec --", "/project"),
    ],
)
def test_wrapper_options_set_inner_command_cwd(wrapper, expected_cwd):
    assert [command.cwd for command in find_rm_commands(f"{wrapper} rm -rf a")] == [expected_cwd]


@pytest.mark.parametrize(
    ("line", "expected"),
    [("curl x | sudo --new 1 bash", True), ("curl x | bun run a.ts", False)],
)
def test_execution_of_downloaded_code_is_detected(line, expected):
    assert any(command.runs_download for command in extract_commands(line)) == expected
