"""The program catalog is consistent, and loads only the groups that a command needs."""

import pytest

from hookkit.shell.programs import catalog
from support import RUNTIME_SOURCE


def list_keys(group):
    return [key for keys in catalog.load_group(group) for key in keys.split(", ")]


def test_index_lists_exactly_the_programs_of_each_group():
    modules = (RUNTIME_SOURCE / "shell/programs/specs").glob("[a-z]*.py")
    actual = {file.stem: {key.split()[0] for key in list_keys(file.stem)} for file in modules}
    assert {group: set(names.split()) for group, names in catalog.SPEC_GROUPS.items()} == actual


def test_keys_and_program_names_are_unique():
    keys = [key for group in catalog.SPEC_GROUPS for key in list_keys(group)]
    names = " ".join(catalog.SPEC_GROUPS.values()).split()
    assert (len(keys), len(names)) == (len(set(keys)), len(set(names)))


@pytest.mark.parametrize("group", catalog.SPEC_GROUPS)
def test_an_option_whose_value_is_used_is_listed_as_taking_one(group):
    for keys, spec in catalog.load_group(group).items():
        options, files, runs = spec.options, spec.files, spec.runs
        with_value = set(f"{options.values} {options.leading} {options.pairs}".split())
        used = [
            options.directory,
            files.reads,
            files.writes,
            files.name_filter,
            files.target_directory,
        ]
        used += [runs.code, runs.module, runs.program, runs.unsets] if runs else []
        assert set(" ".join(used).split()) <= with_value, keys
        assert not with_value & set(f"{options.switches} {options.attached}".split()), keys


def test_only_required_group_is_loaded():
    table = catalog.Catalog(lambda _: [])
    assert (table.get_key("pytest"), table.specs) == (None, {})
    assert table.get_key("git") == "git"
    assert set(table.specs) == set(list_keys("git"))


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("gsed", "sed"),
        ("gawk", "awk"),
        ("python3.12", "python"),
        ("base64", "base64"),
        ("gsh", None),
    ],
)
def test_name_variants_resolve_to_same_key(name, key):
    assert catalog.Catalog(lambda _: []).get_key(name) == key


def test_policy_wrapper_overrides_only_its_own_spec():
    table = catalog.Catalog(lambda _: [{"name": "uv run", "skip": 2}])
    table.get_key("uv")
    assert [table.get_spec(key).runs.skip_operands for key in ("uv run", "uv tool run")] == [2, 0]
