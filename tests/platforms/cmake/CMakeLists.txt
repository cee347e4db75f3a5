cmake_minimum_required(VERSION 3.20)
project(everywhere C CXX)
find_package(cwrap CONFIG REQUIRED)

cwrap_add_module(everywhere DECLARATION ../../modules/building/everywhere.yaml)
