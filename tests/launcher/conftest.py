from contextlib import ExitStack

import pytest
from lifecycle.processes import started


@pytest.fixture
def start():
    """Starts a command that ends in the waiter, and returns it once that has printed its pid."""
    with ExitStack() as running:

        def start(*command, **options):
            process = running.enter_context(started(*command, **options))
            process.program_pid = int(process.stdout.readline())
            return process

        yield start
