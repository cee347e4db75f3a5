doc: Every scalar type, handed back as it came.
headers: [scalars.h]
defaults: {cname: echo}
types:
  counter_t: unsigned short
functions:
  - {name: echo_schar, return: signed char, arguments: [signed char x]}
  - {name: echo_uchar, return: unsigned char, arguments: [unsigned char x]}
  - {name: echo_short, return: short, arguments: [short x]}
  - {name: echo_ushort, return: unsigned short int, arguments: [unsigned short int x]}
  - {name: echo_int, return: int, arguments: [int x]}
  - {name: echo_uint, return: unsigned, arguments: [unsigned x]}
  - {name: echo_long, return: long, arguments: [long x]}
  - {name: echo_ulong, return: long unsigned int, arguments: [long unsigned int x]}
  - {name: echo_longlong, return: long long, arguments: [long long x]}
  - {name: echo_ulonglong, return: unsigned long long, arguments: [unsigned long long x]}
  - {name: echo_size, return: size_t, arguments: [size_t x]}
  - {name: echo_ptrdiff, return: ptrdiff_t, arguments: [ptrdiff_t x]}
  - {name: echo_int8, return: int8_t, arguments: [int8_t x]}
  - {name: echo_int16, return: int16_t, arguments: [int16_t x]}
  - {name: echo_int32, return: int32_t, arguments: [int32_t x]}
  - {name: echo_int64, return: int64_t, arguments: [int64_t x]}
  - {name: echo_uint8, return: uint8_t, arguments: [uint8_t x]}
  - {name: echo_uint16, return: uint16_t, arguments: [uint16_t x]}
  - {name: echo_uint32, return: uint32_t, arguments: [uint32_t x]}
  - {name: echo_uint64, return: uint64_t, arguments: [uint64_t x]}
  - {name: echo_int4, return: int4, arguments: [int4 x]}
  - {name: echo_uint3, return: uint3, arguments: [uint3 x]}
  - {name: echo_int1, return: int1, arguments: [int1 x]}
  - {name: echo_bool, return: bool, arguments: [bool x]}
  - {name: echo_float, return: float, arguments: [float x]}
  - {name: echo_double, return: double, arguments: [double x]}
  - {name: echo_float16, return: float16, arguments: [float16 x]}
  - {name: echo_bfloat16, return: bfloat16, arguments: [bfloat16 x]}
  - {name: echo_char, return: char, arguments: [char x]}
  - {name: echo_string, return: const char*, arguments: [const char* x]}
  - {name: echo_alias, return: counter_t, arguments: [counter_t x]}
  - {name: echo_complex64, cname: "echo<std::complex<float>>", return: complex64, arguments: [complex64 x]}
  - {name: echo_complex128, cname: c99_echo, return: complex128, arguments: [complex128 x]}
  - {name: echo_nullable, return: const char*, arguments: [{arg: const char* x, nullable: true}]}
  - {name: length, cname: strlen, return: size_t, arguments: [const char *s]}
  - {name: calls, cname: call_count, return: long}
