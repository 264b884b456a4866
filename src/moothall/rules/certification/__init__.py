"""The statistics behind certificates, and when one holds for a room."""
