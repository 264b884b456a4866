"""The `grounded` check: a draft may say only what its authors have retrieved or computed.

`check` runs four stages. First, `sources` collects the passages and tools' results, and
`tool_figures` decides which figures among them are evidence. Second, `literal` checks citations,
quotations and figures without a model. Third, `claims` splits the draft into claims. Last, each
claim is tested against the passages that it cites, by `entailment` or by a language model in
`judge`. `language` holds the patterns and word lists that the last two stages share.
"""

from moothall.checks.grounded.check import Grounded

__all__ = ["Grounded"]
