# In a file of its own, so that it has cwrap's default for `release_gil`.
functions:
  - name: subtract_in_turn
    cname: kernel_subtract
    return: int64_t
    arguments: [int64_t a, int64_t b]
