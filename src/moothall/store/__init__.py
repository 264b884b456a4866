"""Where logs and artifacts are kept."""
