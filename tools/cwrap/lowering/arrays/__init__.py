"""The passes that keep C within the memory of its arrays and lists. For `const double x[n]` and `double y[n]`:

int arg_n = call.dimension<int>(view_x, 0, "n");      // dimensions.py
call.expect_dimension(view_y, 0, arg_n);              // dimensions.py
call.expect_disjoint(view_y, view_x);                 // overlap.py
...                                                   // a hook, which may change arg_n
call.expect_room(view_y, 0, arg_n);                   // recheck.py
call.announce_writes();                               // writes.py
"""
