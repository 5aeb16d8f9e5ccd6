import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil

from reasoncheck.checks.questions.answers import Key, read, verifier


def test_a_tower_of_powers_is_given_up_on_even_in_a_thread(monkeypatch):
    key = Key("math", "\\sqrt{8}")
    with ThreadPoolExecutor(1) as thread:
        with monkeypatch.context() as patch:
            patch.setattr(verifier, "CPU_SECONDS", 0.3)
            tower = thread.submit(read, "\\boxed{9^{9^{9}}}", key).result(timeout=120)
        ordinary = thread.submit(read, "\\boxed{2\\sqrt{2}}", key).result(timeout=120)
    assert tower.reading[:2] == (False, True)
    assert ordinary.reading.right


def test_threads_get_their_own_verdicts():
    with ThreadPoolExecutor(4) as threads:
        verdicts = threads.map(lambda n: verifier.equivalent("x+1", f"{n % 2}+x+0*{n}"), range(8))
    assert list(verdicts) == [False, True] * 4


def test_its_memory_is_limited_and_its_death_changes_no_verdict():
    assert verifier.equivalent("y+2", "2+y")
    process = psutil.Process(verifier._verifier_of(os.getpid()).process.pid)
    assert process.rlimit(psutil.RLIMIT_AS)[0] == verifier.MEMORY_BYTES
    process.kill()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert verifier.equivalent("y+3", "3+y")


def test_no_text_of_an_answer_is_compiled():
    """Python compiles whatever it evaluates, and tells an audit hook."""
    program = r"""
import sys
from reasoncheck.checks.questions.answers import verifier
verifier._prepare()
compiled = []
sys.addaudithook(lambda event, args: event == "compile" and compiled.append(str(args[0])))
for answer in [r"4321", r"4321.5 x", r"\text{abs(4321)}", r"f(4321), \gcd(4321, 2)", "1E4321"]:
    assert not verifier._compare("x^2", answer)
assert not [source for source in compiled if "4321" in source and len(source) < 1000]
eval("4321")
assert "4321" in compiled[-1]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
