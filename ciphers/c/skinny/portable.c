/* SKINNY, with the whole tweakey as its key. The state is separate bytes, so that ShiftRows is a
 * renaming. `width` is the bytes in a row: 2 with 4-bit cells, 4 with 8-bit cells. */
#include "../blockwise.h"
#include "../nibble_rows.h"
#include "sboxes.h"

#define ROUNDS(width, tweakeys) (24 + 2 * width * (tweakeys + 1))

/* With 4-bit cells, a and b are a nibble_row, and the compiler drops the rest. */
typedef struct {
    uint8_t a, b, c, d;
} row;

typedef struct {
    row r0, r1, r2, r3;
} grid;

typedef struct {
    row r0, r1;
} half;

/* A macro, because round keys may be in flash. */
#define ROW_AT(bytes, width)                                                                       \
    ((row){(bytes)[0], (bytes)[1], width == 4 ? (bytes)[2] : 0, width == 4 ? (bytes)[3] : 0})

CH_INLINE void put_row(uint8_t *out, row x, int width) {
    out[0] = x.a, out[1] = x.b;
    if (width == 4)
        out[2] = x.c, out[3] = x.d;
}

CH_INLINE row narrow(nibble_row x) {
    return (row){x.even, x.odd, 0, 0};
}

/* Between a row as it is written and as it is held, in either direction. */
CH_INLINE row reorder(row x, int width) {
    return width == 4 ? x : (row){high_nibbles(x.a, x.b), low_nibbles(x.a, x.b), 0, 0};
}

CH_INLINE row add(row x, row y) {
    return (row){x.a ^ y.a, x.b ^ y.b, x.c ^ y.c, x.d ^ y.d};
}

CH_INLINE row rotate_left(row x, int cells, int width) {
    if (width == 2)
        return narrow(rotate_row_left((nibble_row){x.a, x.b}, cells));
    if (cells & 2)
        x = (row){x.c, x.d, x.a, x.b};
    return cells & 1 ? (row){x.b, x.c, x.d, x.a} : x;
}

CH_INLINE row first_cell(uint8_t value, int width) {
    return (row){.a = width == 4 ? value : (uint8_t)(value << 4)};
}

CH_INLINE row substitute_row(row x, CH_ROM uint8_t *box) {
    return (row){box[x.a], box[x.b], box[x.c], box[x.d]};
}

CH_INLINE grid substitute(grid x, CH_ROM uint8_t *box) {
    return (grid){substitute_row(x.r0, box), substitute_row(x.r1, box), substitute_row(x.r2, box),
                  substitute_row(x.r3, box)};
}

CH_INLINE grid add_key(grid x, CH_KEYS uint8_t *key, int width) {
    return (grid){add(x.r0, ROW_AT(key, width)), add(x.r1, ROW_AT(key + width, width)),
                  add(x.r2, first_cell(2, width)), x.r3};
}

CH_INLINE row load_cells(const uint8_t *in, int width) {
    return reorder(ROW_AT(in, width), width);
}

CH_INLINE grid load_grid(const uint8_t *in, int width) {
    return (grid){load_cells(in, width), load_cells(in + width, width),
                  load_cells(in + 2 * width, width), load_cells(in + 3 * width, width)};
}

CH_INLINE void store_grid(uint8_t *out, grid x, int width) {
    put_row(out, reorder(x.r0, width), width);
    put_row(out + width, reorder(x.r1, width), width);
    put_row(out + 2 * width, reorder(x.r2, width), width);
    put_row(out + 3 * width, reorder(x.r3, width), width);
}

/* The LFSR of TK2 or TK3, on the cells of one byte. */
CH_INLINE uint8_t clock_cells(uint8_t x, int tweakey, int width) {
    if (tweakey == 2)
        return width == 4 ? ch_rotl8(x, 1) ^ (x >> 5 & 1)
                          : (x << 1 & 0xEE) | ((uint8_t)(x ^ x << 1) >> 3 & 0x11);
    if (tweakey == 3)
        return width == 4 ? ch_rotl8(x, 7) ^ (x << 1 & 0x80)
                          : (x >> 1 & 0x77) | ((x ^ x << 3) & 0x88);
    return x;
}

CH_INLINE row clock_row(row x, int tweakey, int width) {
    return (row){clock_cells(x.a, tweakey, width), clock_cells(x.b, tweakey, width),
                 clock_cells(x.c, tweakey, width), clock_cells(x.d, tweakey, width)};
}

/* On its way to the top, a half takes its cells in the order 1, 7, 0, 5, 2, 6, 4, 3. */
CH_INLINE half rise(half old, int tweakey, int width) {
    const row x = clock_row(old.r0, tweakey, width), y = clock_row(old.r1, tweakey, width);
    if (width == 4)
        return (half){{x.b, y.d, x.a, y.b}, {x.c, y.c, y.a, x.d}};
    return (half){{.a = high_nibbles(x.b, x.a), .b = swap_nibbles(y.b)},
                  {.a = low_nibbles(x.a, swap_nibbles(y.a)), .b = low_nibbles(y.a, x.b)}};
}

/* The halves of a tweakey take turns on top, so each is followed alone through every other round.
 */
CH_INLINE void add_tweakey(uint8_t *keys, const uint8_t *bytes, int tweakey, int width,
                           int rounds) {
    const uint8_t *const end = keys + 2 * width * rounds;
    for (uint8_t first = 0; first < 2; first++, bytes += 2 * width) {
        half x = {load_cells(bytes, width), load_cells(bytes + width, width)};
        for (uint8_t *key = keys + first * 2 * width; key < end; key += 4 * width) {
            if (key != keys)
                x = rise(x, tweakey, width);
            put_row(key, add(ROW_AT(key, width), x.r0), width);
            put_row(key + width, add(ROW_AT(key + width, width), x.r1), width);
        }
    }
}

/* A round key is two rows: the tweakeys and the round constant, all added together. */
CH_INLINE void set_key(uint8_t *keys, const uint8_t *key, int width, int rounds) {
    uint8_t constant = 0;
    for (uint8_t *next = keys; next < keys + 2 * width * rounds; next += 2 * width) {
        constant = (constant << 1 & 0x3F) | !((uint8_t)(constant ^ constant << 1) & 0x20);
        put_row(next, first_cell(constant & 15, width), width);
        put_row(next + width, first_cell(constant >> 4, width), width);
    }
    add_tweakey(keys, key, 1, width, rounds);
    if (rounds >= ROUNDS(width, 2))
        add_tweakey(keys, key + 4 * width, 2, width, rounds);
    if (rounds >= ROUNDS(width, 3))
        add_tweakey(keys, key + 8 * width, 3, width, rounds);
}

/* A round, up to MixColumns. With large tables, the look-ups of rows 2 and 3 also swap nibbles. */
CH_INLINE grid begin_round(grid old, CH_KEYS uint8_t *key, int width) {
    const grid x = add_key(substitute(old, width == 4 ? s8 : s4), key, width);
    const row r1 = rotate_left(x.r1, 3, width);
#if CH_LARGE_TABLES
    CH_ROM uint8_t *swapping = CH_PINNED(swapping_s4);
    if (width == 2)
        return (grid){x.r0,
                      r1,
                      {.a = swapping[old.r2.a] ^ 2, .b = swapping[old.r2.b]},
                      {.a = s4[old.r3.b], .b = swapping[old.r3.a]}};
#endif
    return (grid){x.r0, r1, rotate_left(x.r2, 2, width), rotate_left(x.r3, 1, width)};
}

CH_INLINE void encrypt_block(CH_KEYS uint8_t *keys, uint8_t *out, const uint8_t *in, int width,
                             int rounds) {
    grid x = load_grid(in, width);
    CH_UNROLL(4)
    for (CH_KEYS uint8_t *key = keys; key < keys + 2 * width * rounds; key += 2 * width) {
        x = begin_round(x, key, width);
        const row sum = add(x.r0, x.r2);
        x = (grid){add(sum, x.r3), x.r0, add(x.r1, x.r2), sum};
    }
    store_grid(out, x, width);
}

CH_INLINE void decrypt_block(CH_KEYS uint8_t *keys, uint8_t *out, const uint8_t *in, int width,
                             int rounds) {
    grid x = load_grid(in, width);
    CH_UNROLL(4)
    for (CH_KEYS uint8_t *key = keys + 2 * width * rounds; key > keys; key -= 2 * width) {
        const row qs = add(x.r1, x.r3);
        x = (grid){x.r1, rotate_left(add(qs, x.r2), 1, width), rotate_left(qs, 2, width),
                   rotate_left(add(x.r0, x.r3), 3, width)};
        x = substitute(add_key(x, key - 2 * width, width), width == 4 ? inverse_s8 : inverse_s4);
    }
    store_grid(out, x, width);
}

#define SKINNY(variant, width, tweakeys)                                                           \
    CH_BLOCKWISE(variant, 4 * width, (width, ROUNDS(width, tweakeys)),                             \
                 .key_size = 4 * width * tweakeys,                                                 \
                 .schedule_size = 2 * width * ROUNDS(width, tweakeys),                             \
                 .table_size = CH_LARGE_TABLES && width == 2 ? 512 : 256)

SKINNY(skinny_64_64, 2, 1);
SKINNY(skinny_64_128, 2, 2);
SKINNY(skinny_64_192, 2, 3);
SKINNY(skinny_128_128, 4, 1);
SKINNY(skinny_128_256, 4, 2);
SKINNY(skinny_128_384, 4, 3);
