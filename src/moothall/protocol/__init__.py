"""The types of everything that is sent or stored: requests, events, receipts and their parts."""
