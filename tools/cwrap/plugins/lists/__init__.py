"""`list`: its kind, and the statements that go through its items."""
