"""A request is declared once, on its handler."""

import string

import moothall.builder.handlers  # noqa: F401  (it registers its requests)
from moothall.builder import requests as builder_requests
from moothall.hub.handlers.registry import HANDLERS
from moothall.protocol import requests
from moothall.studies import requests as study_requests


def test_every_type_of_request_has_a_handler():
    declared = {
        value
        for module in (requests, builder_requests, study_requests)
        for value in vars(module).values()
        if "type" in getattr(value, "model_fields", ())
    }
    assert HANDLERS.keys() == declared


def test_every_route_supplies_the_required_fields_of_its_request_and_no_unknown_one():
    routes = [(kind, route) for kind, handler in HANDLERS.items() for route in handler.routes]
    assert routes
    for kind, route in routes:
        in_path = [name for _, name, _, _ in string.Formatter().parse(route.path) if name]
        supplied = {*in_path, *route.query, *route.body, *route.fixed}
        supplied |= {"key"} if route.idempotent else set()
        required = {name for name, field in kind.model_fields.items() if field.is_required()}
        assert required <= supplied <= kind.model_fields.keys(), route
