"""What hooks, and the layers below `agents`, must know of Claude Code."""
