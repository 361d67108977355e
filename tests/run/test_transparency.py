"""Under `run` a command behaves as it does without the doctor."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from support import compiler, doctor

RUN = [str(doctor.DOCTOR), "run", "--no-probes", "--"]
PYTHON = [sys.executable, "-S", "-c"]
PATIENCE = 60


def start(command, **options):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*RUN, *command], env=doctor.BASE_ENV, **options)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def children(pid):
    """By name."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            name, rest = stat.read_text().split("(", 1)[1].rsplit(")", 1)
        except (OSError, IndexError):
            continue
        if int(rest.split()[1]) == pid:
            found.setdefault(name, []).append(int(stat.parent.name))
    return found


def traces(prefix):
    return list(Path(prefix).parent.glob(Path(prefix).name + "*"))


class Terminal:
    """The doctor as the only job of a pseudo-terminal."""

    def __init__(self, command):
        self.pid, self.master = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, 91, 0, 0))
            os.execve(command[0], command, doctor.BASE_ENV)
        self.shown = b""

    def expect(self, text):
        while text not in self.shown:
            assert select.select([self.master], [], [], PATIENCE)[0], self.shown
            self.shown += os.read(self.master, 4096)

    def type(self, keys):
        os.write(self.master, keys)

    def wait(self):
        status = os.waitpid(self.pid, 0)[1]
        os.close(self.master)
        return os.waitstatus_to_exitcode(status)


def test_every_byte_of_each_stream_passes_and_nothing_is_added():
    data = bytes(range(256)) * 50_000
    process = start(["sh", "-c", "cat; echo aside >&2"])
    assert process.communicate(data) == (data, b"aside\n") and process.returncode == 0


def test_streams_that_share_a_pipe_keep_their_order():
    script = "for i in $(seq 300); do echo out $i; echo err $i >&2; done"
    done = start(["sh", "-c", script], stderr=subprocess.STDOUT).communicate()[0]
    assert done.decode().splitlines() == [f"{word} {i}" for i in range(1, 301) for word in ("out", "err")]


def test_a_file_stays_a_file(tmp_path):
    with (tmp_path / "out").open("w") as file:
        code = "import os; os.write(1, b'abc'); os.lseek(1, 0, 0); os.write(1, b'X')"
        assert start([*PYTHON, code], stdout=file).communicate()[1] == b""
    assert (tmp_path / "out").read_text() == "Xbc"


@pytest.mark.parametrize(
    ("script", "status"), [("exit 0", 0), ("exit 2", 2), ("exit 77", 77), ("kill -USR1 $$", -signal.SIGUSR1)]
)
def test_the_status_is_the_commands_and_it_runs_once(tree, script, status):
    done = tree.run(*RUN[1:], "sh", "-c", f"echo ran >> count; {script}")
    assert (done.returncode, done.stdout, tree.at("count").read_text()) == (status, "", "ran\n")


def test_a_fault_of_the_doctors_changes_no_status(tree):
    done = tree.run("run", "--config", "nonesuch.json", "sh", "-c", "echo --json; exit 5")
    assert (done.returncode, done.stdout) == (5, "--json\n") and "nonesuch.json" in done.stderr


def test_a_command_that_cannot_be_started(tree):
    absent = tree.run("run", "nonesuch")
    assert absent.returncode == 127 and "cannot run nonesuch" in absent.stderr
    assert tree.run("run", tree.text("plain")).returncode == 126
    assert tree.run("run").returncode == 2


def test_only_the_trace_is_added_to_the_environment(tree):
    tree.setenv(LD_LIBRARY_PATH="%lib", LD_ORIGIN_PATH="/x", GLIBC_TUNABLES="glibc.malloc.check=0", A="b\nc")
    alone = doctor.run(["env", "-0"], env=tree.env).stdout
    assert tree.run("run", "--no-trace", "env", "-0").stdout == alone
    added = set(tree.run("run", "env", "-0").stdout.split("\0")) ^ set(alone.split("\0"))
    assert {entry.split("=")[0] for entry in added} == {"LD_DEBUG", "LD_DEBUG_OUTPUT", "BASH_ENV"}


def test_a_launcher_is_not_given_the_trace(tree):
    srun = tree.text("srun", "#!/bin/sh\necho ${LD_DEBUG-none}; exit 1\n", 0o755)
    done = tree.run("run", "--verbose", "--no-probes", srun)
    assert done.stdout == "none\n" and "other nodes" in " ".join(done.stderr.split())


@pytest.fixture
def launchers(tree):
    for name in "srun", "mpirun", "train":
        tree.text(f"bin/{name}", "#!/bin/sh\necho ${LD_DEBUG-none}\n", 0o755)
    tree.setenv(PATH="%bin:/usr/bin:/bin")
    tree.text("job.sh", "#!/usr/bin/env bash\nif true; then\n  A=1 srun -n 2 app\nfi\n", 0o755)
    tree.text("plain.sh", "#!/bin/sh\n# Submit with: x; sbatch plain.sh\ntrain flux\n", 0o755)


@pytest.mark.parametrize(
    "command",
    [
        ["env", "A=1", "timeout", "60", "srun", "app"],
        ["sh", "-c", 'cd . && echo "$(srun app)"'],
        ["bash", "-e", "job.sh"],
        ["./job.sh"],
        ["nice", "./job.sh"],
        ["mpirun", "--hostfile", "hosts", "app"],
        ["mpirun", "-n", "2", "srun", "app"],
    ],
)
def test_nor_is_one_behind_a_wrapper_or_in_a_script(tree, launchers, command):
    assert tree.run("run", "--", *command).stdout == "none\n"


@pytest.mark.parametrize(
    "command",
    [["train", "flux"], ["nice", "train", "--model", "flux"], ["./plain.sh"], ["mpirun", "-n", "2", "app"]],
)
def test_a_launchers_name_alone_keeps_the_trace(tree, launchers, command):
    assert tree.run("run", "--", *command).stdout == "libs,files\n"


def test_a_script_from_a_pipe_is_left_to_its_shell(tree):
    assert tree.run("run", "--", "sh", "/dev/stdin", input="echo ran\n").stdout == "ran\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_script_that_becomes_another_user_prints_no_trace(tree):
    script = tree.text("entrypoint", "#!/bin/sh\nexec setpriv --reuid 65534 echo ours\n", 0o755)
    assert tree.run("run", script).stdout == "ours\n"


# It closes the descriptors that the doctor has reserved.
THROUGH_PYTHON = [*PYTHON, "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
SHOW_ITSELF = """#!/bin/bash
exec 3>file 4>&1
echo ours >&3
(echo "$0" "$@" "$-" "$SHLVL" "$BASH" "$(< /proc/$$/comm)" "${SOURCED-}" >&4)
compgen -v accel || compgen -A function accel || cat
bash -c 'exec 3>>file 5>>file'
"""


@pytest.mark.parametrize("own_file", [None, "$HOME/own", "~/own", "/nonesuch"])
@pytest.mark.parametrize(
    "command",
    [
        ["./show", "a b", ""],
        ["bash", "-eux", "show"],
        ["bash", "-c", ". ./show", "zero"],
        ["bash", "--norc", "-s", "x"],
    ],
)
def test_a_script_whose_parent_closed_the_descriptors(tree, command, own_file):
    tree.text("show", SHOW_ITSELF, 0o755)
    tree.text("own", "SOURCED+=once\n")
    tree.setenv(HOME=str(tree.dir), **({"BASH_ENV": own_file} if own_file else {}))
    typed = ". ./show\ntyped\n"
    alone = doctor.run([*THROUGH_PYTHON, *command], env=tree.env, cwd=tree.dir, input=typed)
    watched = tree.run("run", "--", *THROUGH_PYTHON, *command, input=typed)
    assert "typed" in alone.stdout and watched.stdout == alone.stdout
    assert watched.stderr == alone.stderr or own_file
    assert tree.at("file").read_text() == "ours\n"


def test_a_login_shell_reads_its_profile_once(tree):
    tree.text(".bash_profile", "greet() { echo hello; }; echo read\n")
    tree.setenv(HOME=str(tree.dir))
    assert tree.run("run", "--", *THROUGH_PYTHON, "bash", "-lc", "greet").stdout.split() == ["read", "hello"]


def test_the_children_of_such_a_script_are_still_traced(tree):
    done = tree.run(
        "run", "--", *THROUGH_PYTHON, "bash", "-c", "printenv LD_DEBUG; env | grep -c ^ACCEL; true"
    )
    assert done.stdout == "libs,files\n0\n"


def test_a_scripts_own_descriptors_get_no_trace(tree):
    script = 'for n in 3 4 5 6 7 8 9; do eval "exec $n>>file"; done; (echo ours >&3); bash -c "exec 5>>file"'
    assert not tree.run("run", "bash", "-c", script).stderr
    assert tree.at("file").read_text() == "ours\n"


def test_inherited_descriptors_and_ignored_signals_stay(tree):
    script = 'trap "" HUP; exec 4>file; exec "$@" sh -c \'kill -HUP $$; echo alive >&4\''
    assert doctor.run(["sh", "-c", script, "sh", *RUN], tree.dir).returncode == 0
    assert tree.at("file").read_text() == "alive\n"


def test_a_reader_that_leaves_ends_the_command_quietly():
    done = doctor.run(["bash", "-c", '"$@" yes | head -1; echo ${PIPESTATUS[0]}', "bash", *RUN])
    assert (done.stdout, done.stderr) == ("y\n141\n", "")


def test_no_trace_is_left_behind(tree):
    prefix = tree.run("run", "sh", "-c", "env true; env true; echo $LD_DEBUG_OUTPUT").stdout.strip()
    assert prefix.startswith("/tmp/") and not traces(prefix)


def test_a_background_job_is_not_waited_for_and_can_still_write():
    process = start(["sh", "-c", "exec 9<&0; (read go <&9; env echo late) & echo $LD_DEBUG_OUTPUT"])
    prefix = process.stdout.readline().decode().strip()
    assert process.wait(PATIENCE) == 0
    assert process.communicate(b"\n") == (b"late\n", b"")
    until(lambda: not traces(prefix))


COUNTER = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN, signal.SIGRTMIN + 1])
print("ready", flush=True)
count = 0
while signal.sigwait([signal.SIGRTMIN, signal.SIGRTMIN + 1]) == signal.SIGRTMIN:
    count += 1
print(count)
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_exactly_once(send):
    """Real-time signals queue, so a second delivery would be counted."""
    process = start([*PYTHON, COUNTER], start_new_session=True)
    process.stdout.readline()
    send(process.pid, signal.SIGRTMIN)
    os.kill(process.pid, signal.SIGRTMIN + 1)
    assert process.communicate(timeout=PATIENCE) == (b"1\n", b"")


@pytest.mark.parametrize("victim", ["doctor", "output-relay", "trace-sweeper", "signal-witness"])
def test_the_command_survives_the_death_of(victim):
    process = start(["sh", "-c", "echo $LD_DEBUG_OUTPUT; read go; env echo finished"])
    prefix = process.stdout.readline().decode().strip()
    until(lambda: victim == "doctor" or victim in children(process.pid))
    for pid in [process.pid] if victim == "doctor" else children(process.pid)[victim]:
        os.kill(pid, signal.SIGKILL)
    assert process.communicate(b"\n", PATIENCE) == (b"finished\n", b"")
    assert process.returncode == (-signal.SIGKILL if victim == "doctor" else 0)
    until(lambda: not traces(prefix))


def test_a_terminal_stays_a_terminal():
    code = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
print("\\33[31m", *map(os.isatty, (0, 1, 2)), os.get_terminal_size().columns)
print("10%\\r", end="", flush=True)
print("got", input())
while os.get_terminal_size().columns != 120:
    signal.sigwait([signal.SIGWINCH])
print("wider")
"""
    terminal = Terminal([*RUN, *PYTHON, code])
    terminal.expect(b"\33[31m True True True 91\r\n10%\r")
    terminal.type(b"word\n")
    terminal.expect(b"got word\r\n")
    fcntl.ioctl(terminal.master, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    terminal.expect(b"wider\r\n")
    assert terminal.wait() == 0


def test_modes_that_are_set_through_standard_output_reach_the_keyboard():
    code = "import os, tty; tty.setcbreak(1); print('ready'); print('key', os.read(0, 1))"
    terminal = Terminal([*RUN, *PYTHON, code])
    terminal.expect(b"ready")
    terminal.type(b"q")
    terminal.expect(b"key b'q'")
    assert terminal.wait() == 0


def test_ctrl_c_ends_it_without_a_report():
    # Python acts on a signal that comes just before a sleep only when that sleep is over.
    terminal = Terminal([*RUN, *PYTHON, "import time\nprint('ready')\nwhile True: time.sleep(0.05)"])
    terminal.expect(b"ready")
    terminal.type(b"\3")
    terminal.expect(b"KeyboardInterrupt")
    assert terminal.wait() == -signal.SIGINT and b"accel-doctor" not in terminal.shown


def test_ctrl_z_and_fg_in_a_real_shell():
    terminal = Terminal(["/bin/bash", "--norc", "-i"])
    terminal.type(f"{' '.join(RUN)} sh -c 'echo $((6*7)); read word; echo got $word'\n".encode())
    terminal.expect(b"42\r\n")
    terminal.type(b"\x1a")
    terminal.expect(b"Stopped")
    terminal.type(b"fg; exit\n")
    terminal.shown = b""
    terminal.expect(b"read word")
    terminal.type(b"it\n")
    terminal.expect(b"got it")
    assert terminal.wait() == 0


def test_under_mpirun(tree):
    compiler.need("mpicc.mpich", "mpirun.mpich")
    source = """#include <mpi.h>
#include <stdio.h>
int main(void) {
    int rank, sum;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    rank++;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("sum %d\\n", sum);
    return MPI_Finalize();
}"""
    program = compiler.gcc(source, cc="mpicc.mpich")
    launch = ["mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-n", "2"]
    environment = {"UCX_TLS": "self,sm"}
    alone = doctor.run([*launch, program], tree.dir, environment)
    if alone.returncode:
        pytest.skip("MPI jobs do not run on this machine")
    for command in [*launch, *RUN, program], [*RUN, *launch, program]:
        done = doctor.run(command, tree.dir, environment)
        assert (done.returncode, done.stdout, done.stderr) == (0, "sum 3\nsum 3\n", alone.stderr)
