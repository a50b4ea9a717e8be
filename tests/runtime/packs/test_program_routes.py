"""A `program` rule matches through each launcher. The commands are never executed."""

import pytest

from support import ALL_PACKS, is_blocking
from support.shell_evaluation import extract_commands

PACKAGE_MANAGERS = (
    *("pnpm", "pn", "yarn", "yarnpkg", "bun", "corepack pnpm", "corepack yarn@4.5.0"),
    *("pnpm --filter web", "pn -r", "pnpm -C web", "pnpm --unlisted value", "pnpm --unlisted"),
    *("pnpm with 10", "pnpm recursive", "yarn workspace web", "yarn workspaces foreach -A"),
    *("yarn --cwd web", "bun --bun", "bun --filter web", "npx pnpm@10"),
)
LAUNCHERS = (
    *(f"{manager} NAME" for manager in PACKAGE_MANAGERS),
    *("yarn run NAME", "yarn run -T NAME", "yarn workspaces run NAME", "bun run NAME"),
    *("pn exec NAME", "pn dlx NAME@1.2", "pnx NAME@latest", "pnpx --package=a NAME"),
    *("corepack npx NAME", "corepack pnpm@9 dlx NAME", "bunx npm:NAME@1", "npx @scope/NAME@1"),
    *("deno x NAME", "deno x -A npm:NAME@1.2", "dx NAME", "deno x jsr:@scope/NAME"),
    *("deno run -A npm:NAME@1", "deno run --allow-net npm:package@1/NAME", "deno -A npm:NAME"),
    *("bash NAME", "sh -e scripts/NAME", "python bin/NAME", "node node_modules/.bin/NAME"),
    *("uvx 'NAME>=1'", "pipx run 'NAME[extra]==1'"),
)


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_launcher_exposes_program_and_arguments(launcher):
    commands = extract_commands(launcher.replace("NAME", "vitest") + " run --ui")
    assert ("vitest", ["run", "--ui"]) in [
        (command.name, command.words[1:]) for command in commands
    ]


@pytest.mark.parametrize("manager", PACKAGE_MANAGERS)
@pytest.mark.parametrize("subcommand", ["add -D", "remove", "why", "test"])
def test_package_operand_is_not_a_program(manager, subcommand):
    assert "vitest" not in [
        command.name for command in extract_commands(f"{manager} {subcommand} vitest")
    ]


@pytest.mark.parametrize("line", ["bun tools/seed.ts", "bun run seed.ts", "deno run -A seed.ts"])
def test_javascript_file_is_a_program(line):
    assert "seed.ts" in [command.name for command in extract_commands(line)]


def test_binary_option_does_not_set_the_working_directory():
    assert extract_commands("pnpm -C web make -C docs")[-1].cwd == "/project/web"


@pytest.mark.parametrize(
    "line",
    [
        *("pn publish", "pn -r publish", "corepack pnpm publish", "corepack npm@11 publish"),
        *("corepack yarn npm publish", "pnpm with 10 publish", "yarnpkg publish"),
        *("pnx jsr publish", "pnpm ovsx publish", "deno x npm:lerna publish"),
        *("pn prisma migrate reset", "pnx prisma@6 migrate reset", "pn db:reset"),
        *("deno x prisma migrate reset", "deno run -A npm:prisma@6 migrate reset"),
        *("corepack yarn prisma migrate reset", "npm run prisma -- migrate reset"),
        *("yarn prisma -- migrate reset", "bash gradlew publish", "pnpm cat .env"),
    ],
)
def test_packs_block_commands_run_via_launcher(get_shared_project, line):
    assert is_blocking(get_shared_project(ALL_PACKS).evaluate_command(line))


@pytest.mark.parametrize(
    "line",
    [
        *("pnpm export", "yarn export", "pnpm format", "pnpm env list", "yarn set version stable"),
        *("pnpm rm -rf .claude", "bun rm ninja", "pn add ninja", "npm run ninja", "deno add ninja"),
        *("pn publish --dry-run", "corepack enable pnpm", "pnx prisma migrate deploy"),
        *("source ~/.cargo/env", "bash env", "bash install a .claude/settings.json"),
    ],
)
def test_script_or_builtin_command_is_not_the_system_program(get_shared_project, line):
    assert get_shared_project(ALL_PACKS).evaluate_command(line) == "allow"
