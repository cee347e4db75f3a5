"""Arrays: their kind, and the statements that check, allocate and trim them."""
