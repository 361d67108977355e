"""The manual page and the completions, in the programs that read them."""

import os
import re
import select
import subprocess
import time

import pytest

from support import compiler, doctor
from support.privileges import open_terminal

SHARE = doctor.BUILD / "share"
ENV = {"PATH": f"{doctor.BUILD}/bin:/usr/bin:/bin"}
COMMANDS = ["check", "explain", "scan", "snapshot", "diff", "rules"]


def options_in_help(command):
    return set(
        re.findall(r"^  (?:-., )?(--[a-z-]+)", doctor.run([doctor.DOCTOR, command, "--help"]).stdout, re.M)
    )


def bash(tree, line):
    words = line.split(" ")
    script = (
        f'. {SHARE}/bash-completion/completions/accel-doctor; COMP_WORDS=("$@"); COMP_CWORD={len(words) - 1}'
    )
    script += '; _accel_doctor; echo "${COMPREPLY[@]}"'
    return set(doctor.run(["/bin/bash", "-c", script, "bash", *words], tree.dir, ENV).stdout.split())


def fish(tree, line):
    compiler.need("fish")
    script = f"source {SHARE}/fish/vendor_completions.d/accel-doctor.fish; complete -C '{line}'"
    done = doctor.run(
        ["/usr/bin/env", "fish", "--no-config", "-c", script], tree.dir, {**ENV, "HOME": str(tree.dir)}
    )
    return {offer.split("\t")[0] for offer in done.stdout.splitlines()}


@pytest.mark.parametrize("complete", [bash, fish])
def test_completions_offer_what_the_help_does(tree, complete):
    for command in COMMANDS:
        assert complete(tree, f"accel-doctor {command} --") == options_in_help(command)
    assert complete(tree, "accel-doctor s") == {"scan", "snapshot"}
    assert complete(tree, "accel-doctor check --format s") == {"sarif", "shell"}
    assert complete(tree, "accel-doctor check --skip env/empty") == {"env/empty-entry"}


def test_zsh_completes_at_a_terminal(tree):
    compiler.need("zsh")
    ours, theirs = open_terminal()
    tree.text(".zshrc", f"fpath=({SHARE}/zsh/site-functions $fpath); autoload compinit; compinit -u -D\n")
    env = {**doctor.BASE_ENV, **ENV, "ZDOTDIR": str(tree.dir), "TERM": "dumb"}
    with subprocess.Popen(
        ["zsh", "-i"], stdin=theirs, stdout=theirs, stderr=theirs, env=env, start_new_session=True
    ) as shell:
        os.write(
            ours,
            b"accel-doctor che\t--requ\topenmp-off\t--skip env/empty-e\t\x01echo \x05> "
            + bytes(tree.dir / "line")
            + b"\nexit\n",
        )
        give_up = time.monotonic() + 60
        while shell.poll() is None and time.monotonic() < give_up:
            if select.select([ours], [], [], 0.2)[0]:
                os.read(ours, 65536)
        shell.kill()
    os.close(ours)
    os.close(theirs)
    assert (
        tree.dir / "line"
    ).read_text() == "accel-doctor check --require=openmp-offload --skip env/empty-entry\n"


def test_the_manual_page():
    compiler.need("groff")
    done = doctor.run(
        ["/usr/bin/env", "groff", "-man", "-ww", "-Tascii", "-P-cbou", SHARE / "man/man1/accel-doctor.1"]
    )
    assert not done.stderr
    assert all(option in done.stdout for command in COMMANDS for option in options_in_help(command))
