"""Commands that measure teams and checks, and export data from rooms."""
