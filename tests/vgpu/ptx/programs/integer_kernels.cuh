#pragma once

#include "lane.cuh"

KERNEL(integer_arithmetic) {
  const int a = t.word(0), b = t.word(1);
  const u32 x = a, y = b, z = t.word(2);
  t.put(x + y, x - y, x * y, x * y + z, -x, abs(a), min(a, b), max(a, b), min(x, y), max(x, y));
  t.put(__mulhi(a, b), __umulhi(x, y), s64{a} * b, u64{x} * y + t.wide(0));
  t.put(__mul24(a, b), __umul24(x, y), __sad(a, b, z), __usad(x, y, z), __hadd(a, b),
        __urhadd(x, y));
}

KERNEL(integer_division) {
  const int a = t.word(0), b = t.word(1) == 0 || t.word(1) == ~0U ? 3 : t.word(1);
  const u32 x = a, y = t.word(2) == 0 ? 1 : t.word(2);
  const s64 p = t.wide(0), q = t.wide(1) == 0 || t.wide(1) == ~0ULL ? 5 : t.wide(1);
  t.put(a / b, a % b, x / y, x % y, a / 7, a % 1000, x / 10, p / q, p % q, u64(p) / q, u64(p) % q,
        p / 1000);
}

KERNEL(long_arithmetic) {
  const u64 x = t.wide(0), y = t.wide(1);
  const s64 a = x, b = y;
  const u32 n = t.word(0) % 64;
  t.put(x + y, x - y, x * y, x * y + t.wide(2), __mul64hi(a, b), __umul64hi(x, y), llabs(a));
  t.put(min(a, b), max(a, b), min(x, y), max(x, y), x << n, x >> n, a >> n, x & y, x | ~y, x ^ y);
}

KERNEL(carry_chains) {
  const unsigned __int128 a = (unsigned __int128)t.wide(0) << 64 | t.wide(1);
  const unsigned __int128 b = (unsigned __int128)t.wide(2) << 64 | t.wide(3);
  t.put(a + b, a - b, a * b, a < b, a >> t.word(0) % 128);
  u32 low, middle, high;
  asm("mad.lo.cc.u32 %0, %3, %4, %5; madc.hi.cc.u32 %1, %3, %4, %6; addc.u32 %2, 0, 0;"
      : "=&r"(low), "=&r"(middle), "=r"(high)
      : "r"(t.word(0)), "r"(t.word(1)), "r"(t.word(2)), "r"(t.word(3)));
  t.put(low, middle, high);
}

KERNEL(narrow_integers) {
  const short a = t.word(0), b = t.word(1);
  const unsigned short x = a, y = b;
  const signed char c = t.word(2);
  const unsigned char d = t.word(3);
  t.put(short(a + b), short(a * b), short(a >> (d & 15)), (unsigned short)(x >> (d & 15)), a < b,
        x < y);
  t.put(short(a / (b == 0 ? 1 : b)), (unsigned short)(x % (y | 1)), a > b ? a : b, x > y ? x : y);
  t.put(c * d, (signed char)(c + d), (unsigned char)(d / 3), s64{c}, u64{d}, s64{a}, short(abs(a)),
        int{a} * b);
}

KERNEL(bit_counting) {
  const u32 x = t.word(0);
  const u64 w = t.wide(0);
  t.put(__popc(x), __popcll(w), __clz(x), __clzll(w), __ffs(x), __ffsll(w), __brev(x), __brevll(w));
  t.put(__fns(x, t.word(1) % 32, int(t.word(2) % 9) - 4));
}

#define ASM_1(text, a)                       \
  [&] {                                      \
    u32 r;                                   \
    asm(text " %0, %1;" : "=r"(r) : "r"(a)); \
    return r;                                \
  }()
#define ASM_2(text, a, b)                                \
  [&] {                                                  \
    u32 r;                                               \
    asm(text " %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b)); \
    return r;                                            \
  }()
#define ASM_3(text, a, b, c)                                         \
  [&] {                                                              \
    u32 r;                                                           \
    asm(text " %0, %1, %2, %3;" : "=r"(r) : "r"(a), "r"(b), "r"(c)); \
    return r;                                                        \
  }()

KERNEL(bit_fields) {
  const u32 x = t.word(0), y = t.word(1), z = t.word(2), at = z % 40, length = t.word(3) % 40;
  t.put(ASM_3("bfe.u32", x, at, length), ASM_3("bfe.s32", x, at, length));
  t.put(ASM_1("bfind.u32", x), ASM_1("bfind.s32", x), ASM_1("bfind.shiftamt.u32", x),
        ASM_1("cnot.b32", x));
  t.put(ASM_2("shl.b32", x, at), ASM_2("shr.u32", x, at), ASM_2("shr.s32", x, at));
  t.put(ASM_2("bmsk.clamp.b32", at, length), ASM_2("bmsk.wrap.b32", at, length));
  t.put(ASM_2("szext.clamp.s32", x, length), ASM_2("szext.wrap.u32", x, length));
  t.put(ASM_2("add.sat.s32", x, y), ASM_2("sub.sat.s32", x, y), ASM_2("mul24.hi.s32", x, y));
  t.put(ASM_3("prmt.b32", x, y, z), ASM_3("slct.b32.s32", x, y, z), ASM_3("mad.hi.s32", x, y, z));
  t.put(__funnelshift_l(x, y, at), __funnelshift_lc(x, y, at), __funnelshift_r(x, y, at),
        __funnelshift_rc(x, y, at));
  u32 inserted, looked_up;
  asm("bfi.b32 %0, %1, %2, %3, %4;" : "=r"(inserted) : "r"(x), "r"(y), "r"(at), "r"(length));
  asm("lop3.b32 %0, %1, %2, %3, 0x9A;" : "=r"(looked_up) : "r"(x), "r"(y), "r"(z));
  t.put(inserted, looked_up, __byte_perm(x, y, z));
}

KERNEL(packed_integers) {
  const u32 x = t.word(0), y = t.word(1), z = t.word(2);
  t.put(__dp4a(x, y, z), __dp4a(int(x), int(y), int(z)), __dp2a_lo(int(x), int(y), int(z)),
        __dp2a_hi(x, y, z));
  t.put(__vadd2(x, y), __vadd4(x, y), __vsub4(x, y), __vmaxs2(x, y), __vminu4(x, y),
        __vcmpeq4(x, y), __vavgu4(x, y));
  t.put(__vimax3_s32(x, y, z), __vimin_s32_relu(x, y), __viaddmax_s32(x >> 2, y >> 2, z));
}

KERNEL(integer_saturation) {
  const u32 x = t.word(0);
  t.put(ASM_1("cvt.sat.s8.s32", x), ASM_1("cvt.sat.u8.s32", x), ASM_1("cvt.sat.s16.u32", x));
  t.put(ASM_1("cvt.sat.u32.s32", x), ASM_1("cvt.sat.s32.u32", x), ASM_1("cvt.s32.s8", x),
        ASM_1("cvt.u32.u16", x));
}

KERNEL(integer_hash) {
  u64 state = t.wide(0);
  u32 crc = t.word(0);
  for (u32 round = 0; round < 20 + t.word(1) % 30; ++round) {
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 + round;
    state = state << 17 | state >> 47;
    crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : u32(state));
  }
  t.put(state, crc);
}

KERNEL(byte_differences) {
  const u32 x = t.word(0), y = t.word(1);
  t.put(__vabsdiffu4(x, y), __vabsdiffs4(x, y), __vsadu4(x, y), __vabs4(x), __vabsss4(x));
}

KERNEL(division_by_one_number) {
  const u32 x = t.word(0);
  for (int at = 0; at < 36; ++at) {
    const u32 raw = t.in->words[1][blockIdx.x * 36 + at];
    const u32 y = raw == 0 || raw == ~0U ? 64 : raw;
    t.put(x / y, x % y, int(x) / int(y), int(x) % int(y));
  }
}
