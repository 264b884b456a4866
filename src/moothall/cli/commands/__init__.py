"""The commands, with one file or folder for each group in `moothall --help`."""
