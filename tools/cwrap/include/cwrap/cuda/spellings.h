// Tells numbers/spelling.h that CUDA's half and complex types have the layouts of cwrap's. They are only declared here,
// since their headers are slow to compile.
#pragma once
#include "../numbers/spelling.h"

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct __nv_fp8_e8m0;
struct __nv_fp4_e2m1;
struct float2;
struct double2;

namespace CWRAP_HIDDEN cwrap {

template <>
inline constexpr bool is_foreign_half<float16, __half> = true;
template <>
inline constexpr bool is_foreign_half<bfloat16, __nv_bfloat16> = true;
template <>
inline constexpr bool is_foreign_half<float8_e4m3fn, __nv_fp8_e4m3> = true;
template <>
inline constexpr bool is_foreign_half<float8_e5m2, __nv_fp8_e5m2> = true;
template <>
inline constexpr bool is_foreign_half<float8_e8m0fnu, __nv_fp8_e8m0> = true;
template <>
inline constexpr bool is_foreign_half<float4_e2m1fn, __nv_fp4_e2m1> = true;

// These are aligned to their size, as complex arrays on a GPU must be.
template <>
inline constexpr bool is_pair_of<float, float2> = true;
template <>
inline constexpr bool is_pair_of<double, double2> = true;

}  // namespace cwrap
