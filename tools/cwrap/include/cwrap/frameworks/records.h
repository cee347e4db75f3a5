// Arrays of structs in a framework's kernel, where they are bytes.
#pragma once
#include "../python/structs/byte_records.h"
#include "kernel.h"

namespace CWRAP_HIDDEN cwrap {

template <class Framework>
ByteRecords<Framework> records(Kernel<Framework>& call, const StructClass& kind) {
  return {static_cast<Framework&>(call), kind};
}

template <class Stack>
Match match_records(const Stack& call, int index, const StructClass&, bool) {
  return call.template array<uint8_t>(index);
}

}  // namespace cwrap
