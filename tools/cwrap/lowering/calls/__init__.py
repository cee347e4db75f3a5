"""The passes that every wrapper needs. For `double f(double x, int* count)` with `count` as an output, they write:

double arg_x = call.scalar<double>(0);                              // unpack.py
cwrap::ModuleTurn turn;                                             // turns.py
int arg_count{};                                                    // outputs.py
cwrap::ReleaseGil gil;                                              // gil.py
double result = call.result<double>(f(arg_x, &arg_count));          // call.py
gil.retake();
return cwrap::tuple({cwrap::to_python(result), cwrap::to_python(arg_count)});   // results.py
"""
