"""The command line. Nothing here imports a dependency until a command runs."""
