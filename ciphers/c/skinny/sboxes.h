/* SKINNY's S-boxes and their inverses, each for one byte of the state. */
#ifndef CH_SKINNY_SBOXES_H
#define CH_SKINNY_SBOXES_H

#include "../nibble_tables.h"

#define S4(x, shift) BOX(0xC6901A2B385D4E7F, x) << shift
#define INVERSE_S4(x, shift) BOX(0x3468CA1E92570BDF, x) << shift

static CH_ROM uint8_t s4[256] = FULL_PAIR_TABLE(S4, 4, 0);
static CH_ROM uint8_t inverse_s4[256] = FULL_PAIR_TABLE(INVERSE_S4, 4, 0);

/* The 8-bit S-box's gates, each an XOR with a NOR, in the order in which they act. */
#define BIT(x, n) (x >> n & 1)
#define GATE_A(x) (BIT(x, 4) ^ !(x & 0xC0))
#define GATE_B(x) (BIT(x, 0) ^ !(x & 0x0C))
#define GATE_C(x) (BIT(x, 6) ^ !(x & 0x06))
#define GATE_D(x) (BIT(x, 5) ^ !(GATE_A(x) | GATE_B(x)))
#define GATE_E(x) (BIT(x, 1) ^ !(GATE_B(x) | BIT(x, 3)))
#define GATE_F(x) (BIT(x, 7) ^ !(GATE_C(x) | GATE_D(x)))
#define GATE_G(x) (BIT(x, 3) ^ !(GATE_D(x) | GATE_A(x)))
#define GATE_H(x) (BIT(x, 2) ^ !(GATE_E(x) | GATE_F(x)))
#define S8(x)                                                                                      \
    (GATE_D(x) << 7 | GATE_A(x) << 6 | GATE_B(x) << 5 | GATE_G(x) << 4 | GATE_E(x) << 3 |          \
     GATE_C(x) << 2 | GATE_F(x) << 1 | GATE_H(x))
#define INVERSE_S8(x) [S8(x)] = x

#define BYTES_FROM(f, high)                                                                        \
    f(high##0), f(high##1), f(high##2), f(high##3), f(high##4), f(high##5), f(high##6),            \
        f(high##7), f(high##8), f(high##9), f(high##A), f(high##B), f(high##C), f(high##D),        \
        f(high##E), f(high##F)
#define EACH_BYTE(f)                                                                               \
    BYTES_FROM(f, 0x0), BYTES_FROM(f, 0x1), BYTES_FROM(f, 0x2), BYTES_FROM(f, 0x3),                \
        BYTES_FROM(f, 0x4), BYTES_FROM(f, 0x5), BYTES_FROM(f, 0x6), BYTES_FROM(f, 0x7),            \
        BYTES_FROM(f, 0x8), BYTES_FROM(f, 0x9), BYTES_FROM(f, 0xA), BYTES_FROM(f, 0xB),            \
        BYTES_FROM(f, 0xC), BYTES_FROM(f, 0xD), BYTES_FROM(f, 0xE), BYTES_FROM(f, 0xF)

static CH_ROM uint8_t s8[256] = {EACH_BYTE(S8)};
static CH_ROM uint8_t inverse_s8[256] = {EACH_BYTE(INVERSE_S8)};

#endif
