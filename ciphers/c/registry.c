/* The list of implementations, which each joins as the program loads, and what this CPU can run. */
#include "cipher.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__linux__) && (defined(__arm__) || defined(__aarch64__))
#include <sys/auxv.h>
#endif

static const ch_entry *entries;

void ch_register(ch_entry *entry) {
    entry->next = entries;
    entries = entry;
}

/* Exported, because a plug-in is a library with a registry of its own. */
__attribute__((visibility("default"))) const ch_entry *ch_registry(void) {
    return entries;
}

unsigned ch_cpu_features(void) {
#if defined(__x86_64__)
#define HAS __builtin_cpu_supports
    if (!(HAS("aes") && HAS("ssse3")))
        return 0;
    if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2")))
        return CH_AESNI;
    unsigned a, b, c, d;
    __cpuid_count(7, 0, a, b, c, d);
    bool avx512 = HAS("avx512bw") && HAS("avx512vl") && HAS("avx512vbmi") && HAS("gfni");
    return CH_AESNI | CH_AVX2 | (c & bit_VAES ? CH_VAES : 0) | (avx512 ? CH_AVX512 : 0);
#elif defined(__linux__) && defined(__aarch64__)
    return CH_NEON | (getauxval(AT_HWCAP) & HWCAP_AES ? CH_ARM_AES : 0);
#elif defined(__linux__) && defined(__arm__)
    enum { NEON = 1 << 12, AES = 1 };
    return (getauxval(AT_HWCAP) & NEON ? CH_NEON : 0) |
           (getauxval(AT_HWCAP2) & AES ? CH_ARM_AES : 0);
#else
    return 0;
#endif
}
