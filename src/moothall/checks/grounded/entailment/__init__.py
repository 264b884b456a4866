"""Test claims against their sources with an entailment model."""
