"""Claude Code hooks, driven by .claude/hookkit.json. README.md says what is on."""
