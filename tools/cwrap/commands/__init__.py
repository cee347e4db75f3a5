"""What each subcommand does. `cli.py` imports one only when it runs."""
