"""A one-node cluster of Debian's Slurm, on the loopback interface."""

import contextlib
import os
import socket
import subprocess
import time

import pytest

from support import doctor
from support.compiler import need
from support.gpus import Node
from support.tree import Tree


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def cluster(public_tree):
    need("slurmctld", "slurmd", "munged")
    if os.getuid():
        pytest.skip("slurmd needs root")
    tree, host = public_tree, socket.gethostname().split(".")[0]
    settings = f"""ClusterName=test SlurmctldHost={host}(127.0.0.1) SlurmUser=root SlurmctldPort={free_port()}
        SlurmdPort={free_port()} CommunicationParameters=NoInAddrAny,NoCtldInAddrAny AuthInfo=socket=%munge.socket
        StateSaveLocation=%state SlurmdSpoolDir=%spool SlurmctldPidFile=%ctld.pid SlurmdPidFile=%d.pid
        ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none SlurmdParameters=config_overrides"""
    lines = [
        *settings.split(),
        f"NodeName={host} NodeAddr=127.0.0.1 CPUs=4",
        "PartitionName=all Nodes=ALL Default=YES",
    ]
    tree.setenv(
        SLURM_CONF=str(tree.text("slurm.conf", "\n".join(lines) + "\n")), PATH="/usr/sbin:/usr/bin:/bin"
    )
    tree.text("munge.key", os.urandom(32).hex(), 0o600)
    munge = "munged -F -f --socket %munge.socket --key-file %munge.key --pid-file %munge.pid --seed-file %munge.seed"
    with contextlib.ExitStack() as daemons:
        for command in munge, "slurmctld -D", "slurmd -D":
            daemon = daemons.enter_context(
                subprocess.Popen(tree.dirs(command).split(), env=tree.env, cwd=tree.dir)
            )
            daemons.callback(daemon.terminate)
            time.sleep(1)
        yield tree


def srun(cluster, *command):
    done = doctor.run(["/usr/bin/srun", "-n", "4", *command], cluster.dir, cluster.env, timeout=90)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_ranks_under_srun(cluster):
    node = Node(Tree(cluster.at("node/x").parent)).nvidia(4)
    image = "--sysroot", node.tree.dir
    masks = [
        line.split("=")[1]
        for line in srun(cluster, doctor.DOCTOR, "check", *image).splitlines()
        if "suits" in line
    ]
    assert sorted(masks) == ["0", "1", "2", "3"]

    srun(cluster, doctor.DOCTOR, "snapshot", *image, "-o", "nodes/%h.json")
    assert not cluster.report("diff", "nodes")["findings"]
    cluster.setenv(CUDA_VISIBLE_DEVICES="0")
    srun(cluster, doctor.DOCTOR, "snapshot", *image, "-o", "ranks/%h-%r.json")
    cluster.report("diff", "ranks").only("env/ranks-share-device", "local ranks 0-3")
