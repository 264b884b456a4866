"""What an eval runs a team on: cases from files, public data sets and past rooms."""
