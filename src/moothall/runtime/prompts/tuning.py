"""The table of every way in which prompts differ between capable models and small ones.

Both go through the same steps. A small model gets shorter prompts, and tighter forms for replies.
"""

from dataclasses import dataclass

from moothall.models.prompt import ReplyForm
from moothall.models.spec import ModelSpec

PAGE_CHARACTERS = 8000
"""How much of a tool's outcome a model usually sees at a time."""


@dataclass(frozen=True)
class Tuning:
    """How to prompt one class of model. The defaults are for a capable one."""

    strength: int = 1
    """A draft is never judged by a model of lower strength than the team's own."""
    max_memories: int = 6
    """How many recalled memories a prompt shows."""
    max_tools: int = 12
    """How many tools are offered at first."""
    max_candidates: int = 6
    """How many agents' cards it reads for each skill that it wants."""
    long_page_characters: int = 30_000
    """How much of a tool's outcome it sees at a time where that is source code or a skill."""
    recap_characters: int | None = None
    """How much it is reminded of an outcome that its conversation lacks, if not a whole page."""
    max_tool_uses: int | None = None
    """How often it may choose a tool from a menu for one reply, if not as the budget allows."""
    max_messages: int | None = None
    """How often it may speak in place of concluding, if not until the hub calls a halt."""
    keeps_conversation: bool = True
    """Whether it goes on from its tools' outcomes and all of its drafts after a rejection."""
    shows_tool_schemas: bool = True
    """Whether a list of tools gives their schemas. If not, arguments are asked for apart."""
    must_look: bool = False
    """Whether it must use a tool before it may reply, and say what it has learnt from each use."""
    searches_in_steps: bool = False
    """Whether it searches, asks the others and reasons in calls of their own: `agents/sources`."""
    offers_way_out: bool = True
    """Whether an author is told that it may give up, or put a question to the asker."""
    resamples_code: bool = False
    """Whether rejected code is mostly written afresh, and only now and then repaired."""
    bounds_replies: bool = False
    """Whether a reply's schema requires each field, and limits its values and its length."""
    drops_repeated_steps: bool = False
    """Whether a step that a plan lists twice is carried out only once."""
    summary_form: ReplyForm = "text"

    def list_limit(self, wanted: int) -> int | None:
        """Return the `maxItems` for a list in which this many items are asked for."""
        return wanted if self.bounds_replies else None


CAPABLE = Tuning()
SMALL = Tuning(
    strength=0,
    max_memories=3,
    max_tools=5,
    max_candidates=2,
    long_page_characters=PAGE_CHARACTERS,
    recap_characters=1000,
    max_tool_uses=12,
    max_messages=2,  # it seldom notices that it has all that it needs
    keeps_conversation=False,  # it gets stuck on its own words
    shows_tool_schemas=False,
    must_look=True,  # it would answer from memory, or from an error
    searches_in_steps=True,  # it stops at the first fact, or at one that only looks alike
    offers_way_out=False,  # it gives up on what is only hard
    resamples_code=True,  # it mostly copies the code that it is shown
    bounds_replies=True,  # it runs on until it is cut off
    drops_repeated_steps=True,
    summary_form="sentences",
)


def tuning_for(model: ModelSpec) -> Tuning:
    return SMALL if model.is_small else CAPABLE
