/* What kernels share: transposes, and the loops that feed them whole batches of blocks. */

/* One round of a lane-wise transpose of `count` vectors: rows i and i + count / 2 are zipped. */
#define CH_ZIP_ROWS(bits, rows, count)                                                             \
    do {                                                                                           \
        __typeof__((rows)[0]) zipped_[count];                                                      \
        CH_UNROLL(8) for (int i_ = 0; i_ < (count) / 2; i_++) {                                    \
            zipped_[2 * i_] = ch_zip_low(bits, (rows)[i_], (rows)[i_ + (count) / 2]);              \
            zipped_[2 * i_ + 1] = ch_zip_high(bits, (rows)[i_], (rows)[i_ + (count) / 2]);         \
        }                                                                                          \
        CH_UNROLL(16) for (int i_ = 0; i_ < (count); i_++)(rows)[i_] = zipped_[i_];                \
    } while (0)

/* Encrypts or decrypts one batch. */
typedef void ch_batch_fn(const void *schedule, uint8_t *out, const uint8_t *in);

/* XORs one batch with the key stream of `counter`, its last four bytes replaced by `low`. */
typedef void ch_ctr_batch_fn(const void *schedule, const uint8_t *counter, uint32_t low,
                             uint8_t *out, const uint8_t *in);

/* Both loops pad a last, short batch in `spare`, which holds one: `batch` bytes. */
CH_INLINE void ch_batches(ch_batch_fn *kernel, uint8_t *spare, size_t batch, const void *schedule,
                          uint8_t *out, const uint8_t *in, size_t size) {
    for (; size >= batch; in += batch, out += batch, size -= batch)
        kernel(schedule, out, in);
    if (size) {
        ch_copy(spare, in, size);
        kernel(schedule, spare, spare);
        ch_copy(out, spare, size);
    }
}

CH_INLINE void ch_ctr_batches(ch_ctr_batch_fn *kernel, uint8_t *spare, size_t batch,
                              size_t block_size, const void *schedule, const uint8_t *counter,
                              uint8_t *out, const uint8_t *in, size_t size) {
    uint32_t low = ch_load32_be(counter + block_size - 4);
    for (; size >= batch; in += batch, out += batch, size -= batch, low += batch / block_size)
        kernel(schedule, counter, low, out, in);
    if (size) {
        ch_copy(spare, in, size);
        kernel(schedule, counter, low, spare, spare);
        ch_copy(out, spare, size);
    }
}
