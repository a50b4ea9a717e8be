"""The only entry. Python compiles this file for every hook call, so it stays tiny."""

import sys

# An older Python must be able to parse this file. It hands over to a launcher, which finds 3.15.
if sys.version_info < (3, 15):
    import os

    launcher = os.path.abspath(__file__ + "/../launch-")
    if sys.argv[1:] == ["remember-python"]:
        sys.exit(1)
    if os.name != "nt":
        os.execv("/bin/sh", ["sh", launcher + "sh"] + sys.argv[1:])  # noqa: RUF005
    import subprocess

    shell = ["powershell", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File"]
    sys.exit(subprocess.call(shell + [launcher + "pwsh.ps1", "reexecute"] + sys.argv[1:]))  # noqa: RUF005

# The package is mounted by hand: with .claude/hooks on sys.path, a repo's own json.py
# there could stand in for the standard library's.
try:
    sys.modules["hookkit"] = type(sys)("hookkit")
    sys.modules["hookkit"].__path__ = [__file__.removesuffix("__main__.py")[:-1]]
    try:
        from hookkit.launch import main
    except (EOFError, ValueError, ImportError):  # fmt: skip
        # A full disk can leave half of a .pyc file.
        sys.pycache_prefix, sys.dont_write_bytecode = __file__, True
        from hookkit.launch import main
    main()
except Exception as error:
    sys.stderr.write(
        "hookkit cannot start: " + repr(error) + ". It needs CPython 3.15 or newer (set "
        "CLAUDE_HOOKS_PYTHON), and .claude/hooks/hookkit undamaged (restore it from git).\n"
    )
    sys.exit(2 if "guard" in sys.argv else 1)
