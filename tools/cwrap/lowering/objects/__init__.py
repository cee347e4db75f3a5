"""The passes for values that outlive a statement: handles, callbacks, structs, and memory that C returns.

Their common problem is that a call can fail after C has made something. So each new pointer gets a guard at once, which
frees it on every way out, until packing the result hands it to Python:

    sqlite3* result = open_db(arg_path);
    cwrap::Finally owned_result([&] { if (result) (void)sqlite3_close((sqlite3*)result); });
    ...                                                       // `raises` and hooks, which may throw
    return cwrap::owned_handle(call, class_Database, result, owned_result, class_Database.free);

analysis/ownership.py has already decided who owns and who holds each object.
"""
