/* Secrets pass for uninitialised memory, so that a branch or an address made from one is reported.
 * Included before every file. */
#ifdef WITH_VALGRIND
#include <valgrind/memcheck.h>
#define CLASSIFY VALGRIND_MAKE_MEM_UNDEFINED
#define CH_DECLASSIFY VALGRIND_MAKE_MEM_DEFINED
#define REPORTS VALGRIND_COUNT_ERRORS

#elif defined(WITH_MSAN)
#include <sanitizer/msan_interface.h>
#define CLASSIFY __msan_poison
#define CH_DECLASSIFY __msan_unpoison
#ifdef __x86_64__
/* MemorySanitizer cannot follow GFNI, which works on registers alone. An XOR stands in for it. */
#include <immintrin.h>
#undef _mm_gf2p8affine_epi64_epi8
#undef _mm_gf2p8affineinv_epi64_epi8
#undef _mm512_gf2p8affine_epi64_epi8
#undef _mm512_gf2p8affineinv_epi64_epi8
#define _mm_gf2p8affine_epi64_epi8(x, matrix, constant) ((x) ^ (matrix))
#define _mm_gf2p8affineinv_epi64_epi8 _mm_gf2p8affine_epi64_epi8
#define _mm512_gf2p8affine_epi64_epi8 _mm_gf2p8affine_epi64_epi8
#define _mm512_gf2p8affineinv_epi64_epi8 _mm_gf2p8affine_epi64_epi8
#endif
/* It also reports any secret given to assembly. On x86 ours is all empty: hints to the compiler. */
#include <stdio.h>
#define __asm__(...)

#else
#define CLASSIFY(address, size)
#endif
