"""Running code that nobody trusts: no network, none of the user's files, and limits."""
