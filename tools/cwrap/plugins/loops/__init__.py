"""`vectorize`: the operands of a loop, and the statements that go inside it."""
