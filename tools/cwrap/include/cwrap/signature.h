// What a wrapper tells the runtime about its function, for binding keywords and for messages.
#pragma once
#include <initializer_list>

#include "config.h"

namespace CWRAP_HIDDEN cwrap {

enum ParameterFlags : unsigned {
  Optional = 1,
  KeywordOnly = 2,
  Hidden = 4,   // an array that the wrapper makes; these come last
  FromOut = 8,  // a hidden array or object that `out=` may supply
};

struct Parameter {
  const char* name;
  const char* shape = nullptr;  // as declared: "[m][k]"
  unsigned flags = 0;
};

struct KeywordCache;

struct Signature {
  const char* function;
  std::initializer_list<Parameter> parameters;
  KeywordCache* keywords = nullptr;  // made by the first call that has a keyword
  const char* within = nullptr;      // for the fields of a struct: the argument that holds them
};

// The slot of a method's own object.
constexpr int self = -1;

}  // namespace cwrap
