"""What members, askers and overseers are shown of a room."""
