"""The keys that a team from a browser may have. Any other is refused, also one that is added later.

None of them takes a path, a module, an address, a variable or a command that runs outside the
sandbox. Those that name something of the operator's are looked up in the offer by `screening.py`.
"""

TEAM_KEYS = (
    *("name", "description", "goal", "model", "flow", "pick", "quorum", "attempts", "budget"),
    *("inputs", "output", "min_score", "skills", "examples", "redact", "stall"),
    *("patience", "reply_seconds", "agents", "reserves", "steps", "checks"),
)

STEP_KEYS = (
    *("agent", "instruction", "on_pass", "on_reject", "on_error", "next", "parallel", "pick"),
    *("max_visits", "requires", "checks"),
)

MEMBER_KEYS = {
    "hub": ("hub",),
    "human": ("human", "description"),
    "model": (
        *("description", "instructions", "model", "writes", "saves"),
        *("lead", "skills", "examples", "strategy", "tools"),
    ),
}
"""By the member's kind. The first two are known by their keys."""

CHECK_KEYS = {
    "judge": ("rubric", "model", "agree"),
    "contains": ("text",),
    "regex": ("pattern",),
    "max_words": ("limit",),
    "json_schema": ("schema",),
    "python_tests": ("source", "input"),
    "command": ("run", "input", "saves"),
    "agreement": ("needs", "samples", "model", "compare", "tests", "enough_tests", "asks"),
    "grounded": ("judge", "model"),
    "recompute": ("model",),
    "rerun": ("script", "chart", "raw"),
    "safe": ("also",),
    "approval": ("question",),
    "agent": ("validator",),
}
KEYS_OF_EVERY_CHECK = ("name", "hidden", "scope", "by")

TOOL_KEYS = {
    "knowledge": ("folders", "passages"),
    "files": ("folder",),
    "skills": ("folders",),
    "python": ("needs", "saves", "raw"),
    "state": ("shared",),
    "wikipedia": ("language", "without_files"),
}
"""For the stock tools. Any other tool on offer takes only what every tool does."""
KEYS_OF_EVERY_TOOL = ("approval",)

STRATEGY_KEYS = {
    "direct": (),
    "chain_of_thought": (),
    "compute": (),
    "plan": ("steps", "replans"),
    "react": ("rounds",),
    "tree_of_thoughts": ("breadth", "depth", "branchings"),
}
"""`reflexion` is left out, like `memory`: an agent's name would open the memories of any other."""
