"""The dead letters: reading them, and sending them round again."""
