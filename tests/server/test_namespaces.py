"""The hub and an agent on separate hosts, where only the agent can open a connection."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import agents
from support.commands import finish, moothall, moothall_json, write
from support.governance import send_request
from support.machine import needs, until

from moothall.protocol import requests

HUB, AGENT = "192.0.2.1", "192.0.2.2"  # they exist only inside the two namespaces
ONLY_REPLIES = """
table inet wall {
  chain input {
    type filter hook input priority 0; policy drop;
    iif lo accept
    tcp flags & (syn | ack) != syn accept
  }
}
"""
DIAL = "import socket, sys; socket.create_connection((sys.argv[1], int(sys.argv[2])), 1)"


def sh(*words, **options):
    return subprocess.run(words, check=True, capture_output=True, text=True, **options)


@pytest.fixture
def hosts():
    needs(os.geteuid() != 0 and "network namespaces need root")
    needs(not (shutil.which("ip") and shutil.which("nft")) and "needs iproute2 and nftables")
    names = [f"moothall-{role}-{os.getpid()}" for role in ("hub", "agent")]
    try:
        for name in names:
            sh("ip", "netns", "add", name)
        ends = ("wire", "netns", names[0], "type", "veth", "peer", "wire", "netns", names[1])
        sh("ip", "link", "add", *ends)
        for name, address in zip(names, (HUB, AGENT), strict=True):
            sh("ip", "-n", name, "address", "add", f"{address}/24", "dev", "wire")
            for device in ("lo", "wire"):
                sh("ip", "-n", name, "link", "set", device, "up")
        sh("ip", "netns", "exec", names[1], "nft", "-f", "-", input=ONLY_REPLIES)
        yield [("ip", "netns", "exec", name) for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def can_dial(host, address, port):
    command = [*host, sys.executable, "-c", DIAL, address, str(port)]
    return subprocess.run(command, capture_output=True).returncode == 0


def has_unsent_bytes(host):
    connections = sh(*host, "ss", "--no-header", "--tcp", "state", "established").stdout
    return any(int(line.split()[1]) for line in connections.splitlines())


def events_of(room, kind):
    return [event for event in send_request(requests.ReadEvents(room=room)) if event.kind == kind]


@pytest.mark.parametrize(("lease_seconds", "deliveries"), [(60, 1), (2, 2)])
def test_a_link_that_is_cut_in_mid_task_delivers_once(hosts, spawn, lease_seconds, deliveries):
    hub_host, agent_host = hosts
    hub = spawn("serve", "--host", "0.0.0.0", "--lease-seconds", lease_seconds, prefix=hub_host)
    assert "plain text" in hub.stderr.readline()
    until(lambda: "Serving on" in hub.stderr.readline())

    def env(name, role):
        token = moothall("token", "create", name, "--role", role).stdout.strip()
        return {"MOOTHALL_HUB": f"http://{HUB}:8470", "MOOTHALL_TOKEN": token, "no_proxy": "*"}

    listen = (
        "import socket; s = socket.create_server(('', 9000)); print(flush=True); open(0).read()"
    )
    with subprocess.Popen(
        [*agent_host, sys.executable, "-c", listen], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as listener:
        listener.stdout.readline()
        assert can_dial(agent_host, AGENT, 9000)
        assert not (can_dial(hub_host, AGENT, 9000))

    joined = spawn("join", f"{agents.__file__}:sleeper", env=env("bob", "agent"), prefix=agent_host)
    assert "Joined" in joined.stderr.readline()
    write("team.yaml", "agents: {a: {hub: sleeper}}\nchecks: [{contains: done, by: validator}]")
    ann = env("ann", "asker")
    running = spawn("run", "team.yaml", "Go", "--json", env=ann, prefix=hub_host)
    until(agents.calls)

    sh(*agent_host, "ip", "link", "set", "wire", "down")
    Path("go").touch()
    [room] = moothall_json("rooms")
    if deliveries > 1:
        until(lambda: events_of(room["room"], "dropped"))
    else:  # until the agent's completion is stuck in its socket
        until(lambda: has_unsent_bytes(agent_host))
    assert running.poll() is None
    sh(*agent_host, "ip", "link", "set", "wire", "up")

    result = json.loads(finish(running).stdout)
    assert (result["answer"], result["attempts"]) == ("done", 1)
    assert len(agents.calls()) == deliveries
    assert [len(events_of(result["room"], kind)) for kind in ("passed", "ended")] == [1, 1]
