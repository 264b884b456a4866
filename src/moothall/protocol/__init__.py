"""The types of everything that is sent or stored.

Each folder imports only from those before it: `work/`, `team/`, `log/`, `views/`, `requests/`,
`link/`. All build on `values.py`.

The fields of these types never change, since programs and stored logs depend on them. Their
docstrings become the descriptions in `docs/reference/protocol.schema.json`.
"""
