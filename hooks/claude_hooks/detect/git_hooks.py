"""Candidates that run a repo's git hooks: pre-commit, prek and lefthook."""

from .project import Candidate, Project, to_list, to_mapping, to_strings

# The first always fails on the default branch. The others rewrite a lock file.
_SKIPPED_HOOKS = ("no-commit-to-branch", "uv-lock", "uv-sync", "poetry-lock", "pdm-lock")
_LEFTHOOK = "lefthook run pre-commit --no-auto-install --files-from-stdin"


def find_candidates(root: Project) -> list[Candidate]:
    commands = []
    if hook_ids := _list_hook_ids(root):
        skipped = [name for name in _SKIPPED_HOOKS if name in hook_ids]
        prefix = f"SKIP={','.join(skipped)} " if skipped else ""
        manifests = root.read_text("pyproject.toml") + root.read_text("package.json")
        uses_prek = root.has_file("prek.toml") or '"prek' in manifests or '/prek"' in manifests
        if hook_ids - {*skipped}:
            commands.append(
                f"{prefix}{'prek' if uses_prek else 'pre-commit'} run --files {{files}}"
            )
    for stem in ("lefthook", ".lefthook", ".config/lefthook"):
        configs = (root.read_yaml(f"{stem}.{suffix}") for suffix in ("yml", "yaml"))
        if any(
            "pre-commit" in config for config in (*configs, root.read_toml(f"{stem}.toml") or {})
        ):
            commands.append(rf"printf '%s\0' {{files}} | {_LEFTHOOK}")
    return [Candidate(run, "hooks") for run in commands]


def _list_hook_ids(root: Project) -> set[str]:
    config = root.read_toml("prek.toml") or root.read_yaml(".pre-commit-config.yaml")
    hook_ids = set()
    for repo in map(to_mapping, to_list(config.get("repos"))):
        for hook in map(to_mapping, to_list(repo.get("hooks"))):
            stages = to_strings(hook.get("stages") or config.get("default_stages"))
            if not stages or {"commit", "pre-commit"} & {*stages}:
                hook_ids.add(str(hook.get("id")))
    return hook_ids
