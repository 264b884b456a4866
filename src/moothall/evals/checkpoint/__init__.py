"""Let an unfinished eval continue, unless the code behind it has changed."""
