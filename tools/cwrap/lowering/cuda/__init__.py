"""The passes for a function that runs on a GPU.

Its wrapper is ordinary C++, which any compiler builds. Whatever names device code goes into a *launcher*, a small
function in a generated .cu file, and only that is compiled by nvcc. For a function with `launch`, the wrapper has:

    call.enter_device();                                    // devices.py
    cwrap::cuda::Launch launch(call);                       // launchers.py
    cwrap_plan_scale(call, launch, arg_n, arg_x);           // the launcher fills in the kernel, its sizes and arguments
    call.check_launch(launch);                              // which are checked before anything is written
    launch.run(call.stream());
"""
