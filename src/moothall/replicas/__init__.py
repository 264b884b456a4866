"""Several `serve` processes on one PostgreSQL database, as one hub.

Each room, with its children, is owned by one replica, which alone folds it and leases its work. A
client's link may end at any replica. So each replica plays two parts: its **gateway** passes its
clients' requests to the owners of their rooms, and it has a **backend** for each gateway, its own
included, which handles those requests.

Only speed rests on ownership. Appends are conditional, so two replicas that both take themselves
for a room's owner cannot both extend its log.
"""
