# What only a module with Python objects can do with those types.
headers: [library_floats.h]
constants: [bf16_t kOneAndAHalf]
types:
  bf16_t: bfloat16
  half_t: float16
  Pair: {struct: [bf16_t first, "half_t rest[2]"]}
  Function: {callback: "bf16_t(bf16_t x, const half_t one[1], void* data)", userdata: data}

functions:
  - {name: negate_pair, return: Pair, arguments: [Pair p]}
  - {name: apply, return: bf16_t, arguments: [Function f, CONSTANT userdata_f, bf16_t x]}
  - {name: table, return: "const bf16_t[1]", arguments: []}
