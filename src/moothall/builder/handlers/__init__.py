"""The builder's requests. Importing this package registers them, with their routes."""

from moothall.builder.handlers import cases, texts, versions  # noqa: F401
