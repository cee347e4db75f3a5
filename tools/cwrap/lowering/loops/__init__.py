"""`vectorize`: the same wrapper, with the call inside a loop over arrays that broadcast.

For `double hypot(double x, double y)`, the wrapper has:

    auto loop = cwrap::start_loop<3>(call);
    auto each_x = loop.each<double>(0);                     // the inputs and outputs are the loop's operands
    auto each_y = loop.each<double>(1);
    loop.broadcast();
    auto all_result = loop.each_output<double>(3);
    loop.run([&](double arg_x, double arg_y, double& out_result) {
      double result = hypot(arg_x, arg_y);                  // these statements are those of any wrapper
      out_result = result;
    }, each_x, each_y, all_result);

tree/hoisting.py decides which of the other passes' statements go inside the lambda.
"""
