cmake_minimum_required(VERSION 3.20)
project(greeting C CXX)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(cwrap CONFIG REQUIRED)

cwrap_add_module(greeting DECLARATION greeting.yaml DESTINATION .)
