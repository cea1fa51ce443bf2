"""One module per command. `rlgrade.cli` finds them by name."""
