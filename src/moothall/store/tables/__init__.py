"""Read and write the hub's tables. The SQL here runs on both engines."""
