"""The loader and its bytecode cache."""

import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from claude_hooks.bundler import build_bundle
from hookkit.launch import BundleImporter
from support import ROOT, run_process


@pytest.mark.parametrize("truncate_index", [0, 3, 100, 20_000, -5000])
def test_truncated_cache_is_recompiled(create_project, truncate_index):
    project = create_project(guards="rm_rf")
    [cache] = project.runtime.glob("__pycache__/*.bytecode")
    cache.write_bytes(cache.read_bytes()[:truncate_index])
    assert project.evaluate_command("rm -rf a") == "deny"
    rebuilt = cache.read_bytes()
    assert project.evaluate_command("rm -rf a") == "deny"
    assert cache.read_bytes() == rebuilt
    assert len(rebuilt) > 50_000


def test_truncated_pyc_is_rewritten(create_project):
    project = create_project(guards="rm_rf")
    assert project.run_cli("rules").returncode == 0
    [pyc] = project.runtime.glob("__pycache__/*.pyc")
    original = pyc.read_bytes()
    for call in (
        lambda: project.evaluate_command("ls") == "allow",
        lambda: project.run_cli("rules").stdout,
    ):
        pyc.write_bytes(original[:1000])
        assert call()
        assert call()
        assert len(pyc.read_bytes()) > 1000


def test_truncated_pyc_is_rewritten_despite_dontwritebytecode(create_project):
    project, env = create_project(guards="rm_rf"), {"PYTHONDONTWRITEBYTECODE": "1"}
    assert project.evaluate_command("ls", env=env) == "allow"
    [pyc] = project.runtime.glob("__pycache__/*.pyc")
    pyc.write_bytes(pyc.read_bytes()[:1000])
    assert project.run_cli("rules", env=env).returncode == 0
    assert project.evaluate_command("rm -rf a", env=env) == "deny"
    assert len(pyc.read_bytes()) > 1000


def test_bytecode_keeps_only_class_annotations(tmp_path):
    source = (
        b"from typing import NamedTuple\n"
        b"class Point(NamedTuple):\n"
        b"    x: int\n"
        b"    def scale(self, factor: int) -> int:\n"
        b"        return self.x * factor\n"
    )
    (tmp_path / "core.py.txt").write_bytes(build_bundle("core", {"point.py": source}))
    namespace = {"__name__": "point"}
    exec(BundleImporter(str(tmp_path)).get_code("hookkit.point"), namespace)
    point = namespace["Point"](x=2)
    assert point.scale(3) == 6
    assert point.scale.__annotations__ == {}
    assert point.scale.__code__.co_firstlineno == 4


def test_parallel_calls_keep_each_others_bytecode(tmp_path):
    sources = {"first.py": b"x = 1\n", "second.py": b"x = 2\n"}
    (tmp_path / "core.py.txt").write_bytes(build_bundle("core", sources))
    importers = {
        name: BundleImporter(str(tmp_path)) for name in ("hookkit.first", "hookkit.second")
    }
    for name, importer in importers.items():
        importer.get_code(name)
        importer.save_cache("")
    [cache] = tmp_path.glob("__pycache__/*.bytecode")
    assert b"hookkit/first.py" in cache.read_bytes()
    assert b"hookkit/second.py" in cache.read_bytes()


@pytest.mark.parametrize("is_cached", [False, True])
def test_threads_each_get_the_requested_module(tmp_path, is_cached):
    names = [f"module{number}" for number in range(40)]
    for name in names:
        bundle = build_bundle(name, {f"{name}.py": b"x = 1\n"})
        (tmp_path / f"{name}.py.txt").write_bytes(bundle)

    def get_file_name(name):
        return importer.get_code(f"hookkit.{name}").co_filename

    for _ in range(20):
        importer = BundleImporter(str(tmp_path))
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(get_file_name, names)) == [f"hookkit/{n}.py" for n in names]
        if is_cached:
            importer.save_cache("")


def test_traceback_names_module_and_line(create_project):
    importer = BundleImporter(str(create_project(guards="rm_rf").runtime))
    namespace = {}
    exec(importer.get_code("hookkit.core.errors"), namespace)
    with pytest.raises(TypeError) as error:
        namespace["suggest_closest_match"]("word", None)
    frame = traceback.extract_tb(error.tb)[1]
    assert frame.filename == "hookkit/core/errors.py"
    source_lines = (ROOT / "hooks" / frame.filename).read_text().splitlines()
    assert "get_close_matches(word" in source_lines[frame.lineno - 1]


def test_source_package_runs_without_bundles():
    process = run_process(sys.executable, "-B", str(ROOT / "hooks/hookkit"), "--help")
    assert (process.returncode, "replay" in process.stdout) == (0, True)
