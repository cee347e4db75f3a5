// The one exception that checks and hooks throw.
//
// An Error names its Python class as text, so it can be thrown without the GIL, and in a framework's kernel. Each
// target turns it into its own kind of failure at the end of the wrapper.
#pragma once
#include <errno.h>

#include <new>
#include <stdexcept>

#include "text.h"

namespace CWRAP_HIDDEN cwrap {

struct Error {
  const char* type;  // a Python exception: built in, dotted, or one of the module's own
  Text message;
  int error_number = -1;  // errno, where it is to choose the subclass of OSError
};

[[noreturn]] CWRAP_COLD void fail(const char* type, const Text& message, int error_number = -1) {
  throw Error{type, message, error_number};
}

[[noreturn]] CWRAP_PRINTF(2, 3) CWRAP_COLD void fail(const char* type, const char* format, ...) {
  Text message;
  va_list values;
  va_start(values, format);
  message.add_list(format, values);
  va_end(values);
  fail(type, message);
}

// The exception being handled, with the Python type that pybind11 would give it.
CWRAP_COLD Error current_error() {
  auto error = [](const char* type, const char* what) { return Error{type, Text() << what}; };
  try {
    throw;
  } catch (const Error& own) {
    return own;
  } catch (const std::bad_alloc& e) {
    return error("MemoryError", e.what());
  } catch (const std::domain_error& e) {
    return error("ValueError", e.what());
  } catch (const std::invalid_argument& e) {
    return error("ValueError", e.what());
  } catch (const std::length_error& e) {
    return error("ValueError", e.what());
  } catch (const std::range_error& e) {
    return error("ValueError", e.what());
  } catch (const std::out_of_range& e) {
    return error("IndexError", e.what());
  } catch (const std::overflow_error& e) {
    return error("OverflowError", e.what());
  } catch (const std::exception& e) {
    return error("RuntimeError", e.what());
  } catch (...) {
    return error("RuntimeError", "a C++ exception of unknown type");
  }
}

}  // namespace cwrap

// For hooks. Both take a printf format: CWRAP_RAISE(IndexError, "no row %d", row).
#define CWRAP_RAISE(type, ...) ::cwrap::fail(#type, __VA_ARGS__)
#define CWRAP_CHECK(condition, ...)                                         \
  do {                                                                      \
    if (CWRAP_UNLIKELY(!(condition))) CWRAP_RAISE(ValueError, __VA_ARGS__); \
  } while (0)
