"""What the agent wrote in this conversation, as seen by scripts and conditions."""


class ConversationHistory:
    """The fallback for a conversation with no record. A subclass reads the record."""

    def is_agent_change(self, path: str) -> bool | None:
        """Return whether the agent was the last to change `path`, or None if that is unknown."""
        return None

    def is_agent_file(self, path: str) -> bool:
        """Return whether the agent is known to have created `path` and all of its content."""
        return False
