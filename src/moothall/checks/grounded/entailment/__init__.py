"""Test claims against their sources with an entailment model.

`findings` takes each claim in turn. It asks the `tester`, which words the claim for the model, has
`premises` choose what the model reads, and has `support` weigh its answer. A claim that does not
follow may still pass as one of the `exemptions`, or because it holds `computed_figures` whose
`figure_names` fit.
"""
