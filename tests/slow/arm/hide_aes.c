/* Every 64-bit CPU of qemu has AES instructions. Preloading this hides them, as on a Pi 3 or 4. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/auxv.h>

unsigned long getauxval(unsigned long type) {
    unsigned long (*real)(unsigned long) = dlsym(RTLD_NEXT, "getauxval");
#ifdef __aarch64__
    if (type == AT_HWCAP)
        return real(type) & ~HWCAP_AES;
#endif
    return real(type);
}
