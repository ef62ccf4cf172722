#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "integer_kernels.cuh"

KERNEL(float_arithmetic) {
  const float a = t.real(0), b = t.real(1), c = t.real(2);
  t.put(a + b, a - b, __fmul_rn(a, b), a / b, fmaf(a, b, c), sqrtf(a), 1 / a, fminf(a, b),
        fmaxf(a, b));
  t.put(copysignf(a, b), __saturatef(a), fabsf(a) + c, -a + b, fdimf(a, b));
}

KERNEL(double_arithmetic) {
  const double a = t.precise(0), b = t.precise(1), c = t.precise(2);
  t.put(a + b, a - b, __dmul_rn(a, b), a / b, fma(a, b, c), sqrt(a), 1 / a, fmin(a, b), fmax(a, b));
  t.put(copysign(a, b), fabs(a), -a);
}

#define DIRECTED(name, ...) name##_rz(__VA_ARGS__), name##_rd(__VA_ARGS__), name##_ru(__VA_ARGS__)
#define ROUNDED(name, ...) name##_rn(__VA_ARGS__), DIRECTED(name, __VA_ARGS__)

KERNEL(float_rounding) {
  const float a = t.real(0), b = t.real(1), c = t.real(2);
  t.put(DIRECTED(__fadd, a, b), DIRECTED(__fsub, a, b), DIRECTED(__fmul, a, b),
        DIRECTED(__fdiv, a, b));
  t.put(DIRECTED(__fmaf, a, b, c), DIRECTED(__fsqrt, a), DIRECTED(__frcp, a));
  t.put(rintf(a), floorf(a), ceilf(a), truncf(a), roundf(a));
}

KERNEL(double_rounding) {
  const double a = t.precise(0), b = t.precise(1), c = t.precise(2);
  t.put(DIRECTED(__dadd, a, b), DIRECTED(__dmul, a, b), DIRECTED(__ddiv, a, b),
        DIRECTED(__fma, a, b, c));
  t.put(DIRECTED(__dsqrt, a), DIRECTED(__drcp, a), rint(a), floor(a), ceil(a), trunc(a), round(a));
}

KERNEL(float_to_integer) {
  const float a = t.real(0);
  const double d = t.precise(0);
  t.put(ROUNDED(__float2int, a), ROUNDED(__float2uint, a), ROUNDED(__float2ll, a),
        ROUNDED(__float2ull, a));
  t.put(ROUNDED(__double2int, d), ROUNDED(__double2uint, d), ROUNDED(__double2ll, d),
        ROUNDED(__double2ull, d));
  const u32 bits = __float_as_uint(a);
  t.put(ASM_1("cvt.rzi.s16.f32", bits), ASM_1("cvt.rni.u8.f32", bits));
}

KERNEL(integer_to_float) {
  const u32 x = t.word(0);
  const u64 w = t.wide(0);
  t.put(ROUNDED(__int2float, x), ROUNDED(__uint2float, x), ROUNDED(__ll2float, w),
        ROUNDED(__ull2float, w));
  t.put(ROUNDED(__ll2double, w), ROUNDED(__ull2double, w), double(x), double(int(x)),
        float(short(x)));
  const double d = t.precise(0);
  t.put(ROUNDED(__double2float, d == d ? d : 0), double(t.real(0)));
}

KERNEL(float_comparison) {
  const float a = t.real(0), b = t.real(1);
  const double x = t.precise(0), y = t.precise(1);
  t.put(a < b, a <= b, a == b, a != b, !(a >= b), !(a > b), a < b || a > b, isnan(a), isinf(a),
        isfinite(a), signbit(a));
  t.put(x < y, x >= y, x == y, x != y, !(x <= y), isnan(x) || isnan(y), isinf(x), a > b ? x : y);
  const u32 p = __float_as_uint(a), q = __float_as_uint(b);
  t.put(ASM_2("set.gtu.u32.f32", p, q), ASM_2("set.le.f32.f32", p, q));
}

KERNEL(flush_to_zero) {
  const u32 a = __float_as_uint(t.real(0)), b = __float_as_uint(t.real(1)),
            c = __float_as_uint(t.real(2));
  t.put(ASM_2("add.rn.ftz.f32", a, b), ASM_2("mul.rn.ftz.f32", a, b),
        ASM_3("fma.rn.ftz.f32", a, b, c));
  t.put(ASM_2("min.ftz.f32", a, b), ASM_2("add.rn.sat.f32", a, b), ASM_1("cvt.rpi.ftz.s32.f32", a));
}

/// Each of these is a separate multiply and add in the PTX, which ptxas may fuse.
KERNEL(contraction) {
  const float a = t.tame(0), b = t.tame(1), c = t.tame(2), d = t.tame(3);
  t.put(a * b - c, d - a * c, a * d - b * c);
  const float shared = b * d;
  t.put(shared - a, c - shared);
  const float kept = c * d;
  t.put(kept - a, kept);
  const double x = a / 3.0, y = b / 7.0;
  t.put(x * y - c, d - x * x);
}

KERNEL(contraction_across_branches) {
  const float a = t.tame(0), b = t.tame(1), c = t.tame(2);
  float product;
  asm volatile("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
  for (u32 turn = 0; turn < t.word(0) % 3; ++turn) t.out->scratch[t.id()] += t.in->words[turn][0];
  t.put(product - c);
}

KERNEL(contraction_under_a_condition) {
  const float a = t.tame(0), b = t.tame(1), c = t.tame(2);
  float product;
  asm volatile("mul.f32 %0, %1, %2;" : "=f"(product) : "f"(a), "f"(b));
  if (t.word(0) % 3 != 0) t.put(product - c, t.precise(t.word(1) % kInputs) / 3);
}

KERNEL(contraction_of_negations) {
  const float a = t.tame(0), b = t.tame(1), c = t.tame(2), d = t.tame(3);
  t.put(-(a * b) - c, fabsf(a * c) - d, -(b * c) + a * d);
  const float square = d * d;
  t.put(square - a, square - b, square - c, 1 - square, square - 2);
  t.put(-t.real(0), fabsf(t.real(1)));
}

/// These library functions use no approximate instruction.
KERNEL(exact_mathematics) {
  const float a = t.tame(0) * 20, huge = t.tame(1) * 1e9F;
  const double x = t.tame(2) * 9.0;
  int exponent;
  t.put(sinf(a), cosf(a), sinf(huge), logf(fabsf(a)), frexpf(a, &exponent),
        ldexpf(a, t.word(0) % 50), nextafterf(a, 0));
  t.put(exponent, sin(x), cos(x * 1e12), exp(x), exp2(x), sinpi(x));
}

__device__ inline u32 half_bits(__half value) {
  return __hisnan(value) ? 1 << 16 : __half_as_ushort(value);
}

KERNEL(half_arithmetic) {
  const __half a = __ushort_as_half(t.word(0)), b = t.tame(0), c = t.tame(1);
  t.put(__hadd_rn(a, b), __hsub_rn(a, b), __hmul_rn(a, b), __hfma(a, b, c), __hfma_sat(a, b, c),
        b * c + a);
  t.put(half_bits(__hneg(a)), half_bits(__habs(a)), __hmax(a, b), __hlt(a, b), __hgeu(a, b),
        hfloor(a), hrint(a));
  const __half2 p = __halves2half2(a, b), q = __halves2half2(b, c);
  t.put(__hadd2_rn(p, q), __hmul2_rn(p, p), __hfma2(p, q, q), __hlt2(p, q), __hbeq2(p, q),
        __hmin2(p, q), __lowhigh2highlow(p));
}

KERNEL(half_conversion) {
  const float a = t.real(0), small = t.tame(0) * 1e-5F;
  const __half h = __ushort_as_half(t.word(0));
  t.put(ROUNDED(__float2half, a), ROUNDED(__float2half, small), ROUNDED(__int2half, t.word(1)),
        ROUNDED(__half2int, h));
  t.put(__half2float(h), __floats2half2_rn(a, small), half_bits(__double2half(t.precise(0))),
        __half2ushort_rz(h));
}

KERNEL(bfloat_arithmetic) {
  const float x = t.real(0), y = t.real(1);
  const __nv_bfloat16 a = x, b = y, c = t.tame(0);
  t.put(a, __float2bfloat16_rz(x), __hadd_rn(a, b), __hmul_rn(a, c), __hfma(a, b, c), __hgt(a, b),
        float(c));
  const __nv_bfloat162 p = __floats2bfloat162_rn(x, y), q = __halves2bfloat162(c, a);
  t.put(__hadd2_rn(p, q), __hfma2(p, q, q));
}

KERNEL(fast_division_by_huge_numbers) {
  const float huge = copysignf(0x1.1p126F + fabsf(t.tame(0)) * 0x1p125F, t.tame(1));
  t.put(__fdividef(t.real(0), huge));
}
