"""Decide what the hub admits: charters, invitations, the policy's demands and quotas."""
