"""The PostgreSQL engine, which several replicas of a hub can share."""
