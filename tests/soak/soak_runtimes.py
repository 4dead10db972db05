"""Runtimes with their own signal handlers, threads and generated code."""

import signal

import pytest
from hosts.real_programs import SETTINGS, assert_same_as_native
from lifecycle.processes import only_dumps
from oracles.stacks import assert_stacks_agree
from support import BUILD, environment, run

NODE = """
const { Worker } = require("worker_threads"), zlib = require("zlib");
const rows = Array.from({ length: 300000 }, (_, n) => ({ n, text: n.toString(36) }));
console.log(JSON.parse(zlib.gunzipSync(zlib.gzipSync(JSON.stringify(rows)))).length);
console.log(String(require("child_process").execSync("echo child")));
console.log(new WebAssembly.Memory({ initial: 1 }).grow(10));
try { (function deep() { deep(); })(); } catch (error) { console.log(error.name); }
new Worker("require('worker_threads').parentPort.postMessage(42)", { eval: true })
    .on("message", console.log).on("exit", () => process.exit(6));
"""
JAVA = """
import java.util.stream.IntStream;

public class Work {
    static int deep(int n) { return deep(n + 1) + 1; }

    public static void main(String[] arguments) throws Exception {
        System.out.println(IntStream.range(0, 3000000).parallel()
            .mapToObj(Integer::toHexString).distinct().count());
        int caught = 0;
        for (int n = 0; n < 200000; n++)
            try { (n % 1000 == 0 ? null : "text").length(); }
            catch (NullPointerException error) { caught++; }
        try { deep(0); } catch (StackOverflowError error) { System.out.println(caught); }
        System.exit(new ProcessBuilder("sh", "-c", "exit 6").start().waitFor());
    }
}
"""
RUST = """
#[allow(unconditional_recursion)]
fn deep(n: u64) -> u64 {
    let frame = [n; 64];
    unsafe { std::ptr::read_volatile(&frame)[0] ^ deep(std::ptr::read_volatile(&n) + 1) / 3 }
}

#[inline(never)]
fn squares() -> Vec<String> {
    (0..100_000u64).map(|n| (n * n).to_string()).collect()
}

fn main() {
    let threads: Vec<_> = (0..4).map(|_| std::thread::spawn(|| squares().len())).collect();
    println!("{}", threads.into_iter().map(|thread| thread.join().unwrap()).sum::<usize>());
    println!("{}", std::panic::catch_unwind(|| panic!("on purpose")).is_err());
    if std::env::args().count() > 1 {
        println!("{}", deep(0));
    }
    std::process::exit(6);
}
"""


def test_node(tmp_path, allocator):
    result, output = assert_same_as_native(tmp_path, ["node", "-e", NODE], 6, allocator)
    assert output.split() == ["300000", "child", "1", "RangeError", "42"]
    assert 0 < result["totals"]["mapped_bytes"] < 2 << 30  # reservations do not count


def test_java(tmp_path, allocator):
    (tmp_path / "Work.java").write_text(JAVA)
    _, output = assert_same_as_native(tmp_path, ["java", tmp_path / "Work.java"], 6, allocator)
    assert output.split() == ["3000000", "200"]


@pytest.fixture(scope="module")
def rust(tmp_path_factory):
    program = tmp_path_factory.mktemp("rust") / "work"
    run("rustc", "-O", "-g", "-o", program, "-", input=RUST, env=environment(**SETTINGS))
    return program


def test_rust(tmp_path, allocator, rust):
    result, output = assert_same_as_native(tmp_path, [rust], 6, allocator)
    assert output.split() == ["400000", "true"]
    sites = [site for site in result["sites"] if "squares" in (site["function"] or "")]
    assert sum(site["allocs"] for site in sites) >= 400_000


def test_rust_reports_its_own_stack_overflow(tmp_path, rust):
    result, _ = assert_same_as_native(tmp_path, [rust, "overflow"], -signal.SIGABRT)
    assert len(only_dumps(tmp_path / "dumps")) == 1
    assert result["processes"][0]["trigger"] == "death"


@pytest.mark.parametrize("name", ["containers", "parser", "tree_walk", "word_groups"])
def test_stacks_of_long_runs_agree_with_libunwind(tmp_path, name):
    assert_stacks_agree(tmp_path, [BUILD / "bench" / name])
