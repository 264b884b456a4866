"""Commands for policy, trust and the data that a hub keeps."""
