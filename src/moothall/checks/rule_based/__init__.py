"""Checks that apply a fixed rule to a draft, without a model or a sandbox."""
