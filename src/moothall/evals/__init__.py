"""Measure a team on cases, calibrate its checks, and export training data from rooms."""
