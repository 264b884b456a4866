"""What a client can ask of the hub, with one file for each resource.

Every request can safely be sent twice. `hub/handlers` says who may send it, and what it does.
"""

# ruff: noqa: F403
from moothall.protocol.requests.agents import *
from moothall.protocol.requests.certificates import *
from moothall.protocol.requests.erasures import *
from moothall.protocol.requests.leases import *
from moothall.protocol.requests.listings import *
from moothall.protocol.requests.logs import *
from moothall.protocol.requests.oversight import *
from moothall.protocol.requests.request import *
from moothall.protocol.requests.rooms import *
from moothall.protocol.requests.tokens import *
