# A library's own types for the small floats, for every target.
headers: [library_floats.h]
types:
  bf16_t: bfloat16
  half_t: float16
  lib::BFloat16: bfloat16
  nibbles_t: float4_e2m1fn

functions:
  - name: negate
    cname: negate<real>
    dtypes: [bf16_t, half_t]
    arguments: &negate
      - int n
      - {arg: "const real x[n]", convert: true}
      - {arg: real fill, default: 3}
      - {arg: "real y[n + 1]", output: true}
      - {arg: real* last, output: true}
  - {name: negate_class, cname: negate, dtypes: ["lib::BFloat16"], arguments: *negate}
  - {name: negate_rows, cname: negate, dtypes: [bf16_t], vectorize: true, arguments: *negate}
  - {name: negated, return: "lib::BFloat16", arguments: ["lib::BFloat16 x"]}
  - {name: negate_each, cname: negated, vectorize: true, return: bf16_t, arguments: [bf16_t x]}
  - {name: negate_traced, cname: negated, vectorize: true, return: bf16_t, arguments: [{arg: bf16_t x, traced: true}]}
  - {name: bits_of, return: uint16_t, arguments: [{arg: bf16_t x, default: kOneAndAHalf}]}
  - {name: bits_of_two, cname: bits_of, return: uint16_t, arguments: [{arg: bf16_t x, value: 2}]}
  - name: bits_of_third
    cname: bits_of
    return: uint16_t
    arguments: [{arg: double x, pass: false}, {arg: bf16_t third, value: x / 3, pass: false}, CONSTANT arg_third]
  - name: traced_bits
    return: int
    arguments: [{arg: bf16_t x, traced: true}, {arg: "const lib::BFloat16* y", traced: true, default: 3}]
  - name: respelled
    return: int
    arguments: ["const lib::BFloat16 x[2]", "const lib::BFloat16 y[1][2]", "const bf16_t z[2]"]
  - name: code_of
    cname: code_of<out_t>
    return: int
    dtypes: {out_t: [float32, half_t, bf16_t]}
    arguments: [{arg: dtype out_t, default: half_t}]
  - {name: first_of, return: bf16_t, arguments: [int n, {arg: bf16_t items, list: n}]}
  - {name: first_of_first, return: half_t, arguments: [int n, {arg: "const half_t rows[1]", list: n}]}
  - {name: low_nibble, return: uint8_t, arguments: [int n, "const nibbles_t w[n]"]}
  - {name: low_nibbles, cname: low_nibble, vectorize: true, return: uint8_t, arguments: [int n, "const nibbles_t w[n]"]}
  - name: scaling
    return: uint16_t
    arguments:
      - arg: Scaling* s
        fields: [bf16_t factor, "const bf16_t x[2]", {arg: bf16_t last, output: true}]
