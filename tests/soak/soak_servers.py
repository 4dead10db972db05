"""Servers on loopback, dumped while under load."""

import http.client
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from hosts.real_programs import SETTINGS
from lifecycle.processes import only_dumps, started, trigger_of, wait_until
from support import dumps, preloaded, report, run

LOOPBACK = "127.0.0.1"
NGINX = """
daemon off;
worker_processes 2;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen {address};
        location / {{ return 200 "you asked for $uri"; }}
    }}
}}
"""


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def serving(scratch, port, *command):
    """A profiled server that listens. Neither it nor its children outlive the block."""
    env = preloaded(scratch / "dumps", **SETTINGS)
    with (scratch / "log").open("w") as log, started(
        *command, env=env, cwd=scratch, stdout=log, stderr=log, start_new_session=True
    ) as server:
        try:
            wait_until(lambda: server.poll() is not None or listens(port))
            assert server.poll() is None, (scratch / "log").read_text()
            yield server
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
    assert "mtrack:" not in (scratch / "log").read_text()


def test_redis_under_its_benchmark(tmp_path):
    port, folder = free_port(), tmp_path / "dumps"
    address = ["-h", LOOPBACK, "-p", port]

    def ask(*words):
        return run("redis-cli", *address, *words).stdout.strip()

    with serving(tmp_path, port, "redis-server", "--bind", LOOPBACK, "--port", port) as server:
        load = "-q -n 200000 -P 16 -t set,get,incr,lpush,sadd".split()
        with started("redis-benchmark", *address, *load) as benchmark:
            for sent in range(1, 21):
                server.send_signal(signal.SIGUSR1)
                wait_until(lambda: len(dumps(folder)) >= sent)
            benchmark.communicate(timeout=300)
            assert benchmark.returncode == 0
        assert (ask("get", "counter:__rand_int__"), ask("llen", "mylist")) == ("200000", "200000")
        assert ask("bgsave") == "Background saving started"
        wait_until(lambda: "rdb_bgsave_in_progress:0" in ask("info", "persistence"))
        assert "rdb_last_bgsave_status:ok" in ask("info", "persistence")
        server.terminate()
        assert server.wait(60) == 0
    result = report(*only_dumps(folder))
    assert [process["trigger"] for process in result["processes"]] == ["exit", "exit"]
    assert result["totals"]["allocs"] > 1_000_000
    assert [result["gaps"].get(kind, 0) for kind in ("unknown_free", "missed_free")] == [0, 0]


def fetch_many(port):
    for number in range(500):
        connection = http.client.HTTPConnection(LOOPBACK, port, timeout=30)
        connection.request("GET", f"/{number}")
        assert connection.getresponse().read() == f"you asked for /{number}".encode()
        connection.close()


def test_nginx_with_workers(tmp_path):
    port, folder = free_port(), tmp_path / "dumps"
    user = "user root;" if os.geteuid() == 0 else ""  # the workers must reach the folder
    (tmp_path / "nginx.conf").write_text(user + NGINX.format(address=f"{LOOPBACK}:{port}"))
    command = ["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with serving(tmp_path, port, *command) as server, ThreadPoolExecutor(4) as clients:
        list(clients.map(fetch_many, [port] * 4))
        server.send_signal(signal.SIGUSR1)  # to nginx, this also means "reopen the logs"
        wait_until(lambda: dumps(folder))
        server.send_signal(signal.SIGHUP)  # replaces the workers
        wait_until(lambda: len(dumps(folder)) >= 3)
        list(clients.map(fetch_many, [port] * 4))
        server.send_signal(signal.SIGQUIT)
        assert server.wait(60) == 0
    assert sorted(trigger_of(dump) for dump in only_dumps(folder)) == ["exit"] * 5 + ["signal"]
    assert report(folder)["totals"]["allocs"] > 4000
