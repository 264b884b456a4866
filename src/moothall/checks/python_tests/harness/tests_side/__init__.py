"""The tests' defences against the draft, whose every message may be a lie.

All traffic with the `draft_process` passes through `peer`. `importer` keeps the draft's code out of
this process, and `access` limits what the draft may do with the tests' objects. `comparisons` and
`operands` keep the draft from deciding a comparison, and `assertions` notices a failure that
something has caught. Whatever they discover goes into `findings`.
"""
