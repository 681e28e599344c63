"""The installed command, and `python -m ec`."""

import atexit
import gc
import signal


def start() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # before the slow imports; ec/interrupts.py says why
    # Collecting garbage often, and at exit, would add a fifth to a short run.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    from ec.cli import main

    main(prog_name="ec")


if __name__ == "__main__":
    start()
