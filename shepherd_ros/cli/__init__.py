"""The shepherd command, one module a subcommand."""
