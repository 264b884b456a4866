"""An auditor that follows every room, and raises an alert when a rule is tripped."""
