"""The gate, which holds each draft until its checks have passed it."""
