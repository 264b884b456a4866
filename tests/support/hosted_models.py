"""Teams on hosted models, whose addresses the fixture `keys` points at a local stand-in."""

from moothall import Agent, Team

WIRES = {
    "openai:gpt-6-luna": "/v1/responses",
    "openai-chat:gpt-6-luna": "/v1/chat/completions",
    "anthropic:claude-haiku-4-5": "/v1/messages",
}
SOON = {"retry-after-ms": "1"}


def team(model, **options):
    return Team(
        "t", [Agent("a", instructions="Be brief.")], model=model, **{"checks": [], **options}
    )
