import subprocess

import pytest


@pytest.fixture
def start():
    """Starts a command that ends in the waiter, and returns it once that has printed its pid."""
    started = []

    def start(*command, env, **options):
        process = subprocess.Popen(
            [str(word) for word in command],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        started.append(process)
        process.program_pid = int(process.stdout.readline())
        return process

    yield start
    for process in started:
        process.kill()
        with process:
            pass
