"""Commands. Each module imports only click and `ec.cli` until its command is called."""
