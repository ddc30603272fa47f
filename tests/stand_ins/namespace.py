"""Aravis's fake camera also listens for broadcasts, so its tests run in a network namespace with loopback alone."""

import ctypes.util
import os
import socket
import subprocess
import sys

import pytest

from eyeshine.hardware.real.system import SOCKET_BUFFER_LIMIT

IS_ISOLATED = "EYESHINE_OWN_NETWORK" in os.environ and [name for _, name in socket.if_nameindex()] == ["lo"]


def run_isolated(test_file, needs):
    needs(ctypes.util.find_library("aravis-0.8"), "libaravis-0.8-0")
    limit = SOCKET_BUFFER_LIMIT.read_text().strip()  # it holds inside too, but may not be shown there
    variables = os.environ | {"PATH": os.environ["PATH"] + ":/usr/sbin", "EYESHINE_OWN_NETWORK": limit}
    unshare = ["unshare", "--map-root-user", "--net", "sh", "-c"]
    set_up = "ip link set lo up && ip address add 127.0.0.2/32 dev lo"
    if subprocess.run([*unshare, set_up], env=variables).returncode:
        pytest.skip("needs iproute2, and leave to make a network namespace")
    script = f'{set_up} && exec "$0" -m pytest -q --tb=short -p no:cacheprovider "$1"'
    run = subprocess.run(
        [*unshare, script, sys.executable, test_file],
        env=variables,
        capture_output=True,
        text=True,
        timeout=1800,
    )
    assert run.returncode == 0 and " passed, 1 skipped" in run.stdout, run.stdout + run.stderr


inside = pytest.mark.skipif(not IS_ISOLATED, reason="run by test_in_a_network_of_its_own")
outside = pytest.mark.skipif(IS_ISOLATED, reason="already in one")
