"""What differs between C and C++: puts a header that only C accepts into C++, and keeps the meaning of others."""
