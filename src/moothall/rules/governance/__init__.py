"""Rules that span rooms: the operator's policy, trust, security probes and erasure."""
