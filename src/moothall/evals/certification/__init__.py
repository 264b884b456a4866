"""Certify a team: run it on labelled cases, and bound how often its answers are wrong."""
