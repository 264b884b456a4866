"""All that is sent or stored: cards, work, moves, events, receipts and exports."""
