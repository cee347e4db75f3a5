cmake_minimum_required(VERSION 3.20)
project(hello CXX)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(cwrap "${Python_EXECUTABLE}" -m cwrap)
execute_process(COMMAND ${cwrap} --include-dir OUTPUT_VARIABLE cwrap_include OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

# The depfile names every declaration, plugin and header that generation reads.
add_custom_command(
  OUTPUT greeting.cpp greeting.pyi
  COMMAND ${cwrap} generate "${CMAKE_CURRENT_SOURCE_DIR}/greeting.yaml" -o "${CMAKE_CURRENT_BINARY_DIR}"
          --depfile "${CMAKE_CURRENT_BINARY_DIR}/greeting.d"
  DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/greeting.d"
  VERBATIM)

Python_add_library(greeting MODULE WITH_SOABI greeting.cpp)
target_compile_features(greeting PRIVATE cxx_std_17)
target_include_directories(greeting PRIVATE "${cwrap_include}" "${CMAKE_CURRENT_SOURCE_DIR}")
