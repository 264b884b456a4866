"""The regulator that `serve` starts, beside one of an auditor's own."""

import base64

from standardwebhooks import Webhook
from support import governed_agents
from support.commands import moothall_json, write
from support.machine import until
from support.traces import Receiver

from moothall import Team, checks

AGENTS = f"{governed_agents.__file__}:everyone"


def test_each_alert_gets_the_policys_response_and_is_posted_signed(serve, spawn, ask):
    secret = base64.b64encode(b"s" * 32).decode()
    policy = write("policy.yaml", "regulator: {secret: quarantine, shouting: pause}")
    with Receiver(failures=1) as hook:
        arguments = ("--check", "none", "--policy", policy, "--webhook", hook.url)
        hub = serve(*arguments, env={"MOOTHALL_WEBHOOK_SECRET": secret})
        own = spawn(
            "regulate", f"{governed_agents.__file__}:rules", env=hub.env("audrey", "auditor")
        )
        hub.join(AGENTS)
        assert "Watching" in own.stderr.readline()

        def alerts(count):
            until(lambda: len(hook.posts) > count)
            return [
                Webhook(secret).verify(body, headers)["data"] for headers, body in hook.posts[1:]
            ]

        ask(hub, "leaker")
        alerts(1)
        assert "in quarantine" in ask(hub, "leaker")["message"]
        loud = ask(hub, "sleeper", "Go!!!")
        assert loud["reason"] == "Paused by audrey. The rule `shouting` was tripped. It shouts."
        alerts(2)
        gate = [checks.Contains("right")]
        Team("t", [{"hub": "bungler"}], checks=gate, attempts=6).run_sync("Go", **hub.access())
        assert [(a["rule"], a["agent"], a["response"]) for a in alerts(3)] == [
            ("secret", "leaker", "quarantine"),
            ("shouting", None, "pause"),
            ("rejections", "bungler", "warn"),
        ]
    assert b"AKIA" not in b"".join(body for _, body in hook.posts)
    assert len(moothall_json("alerts", env=hub.env("audrey"))) == 3
