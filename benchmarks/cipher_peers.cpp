// Crypto++ and libgcrypt behind one C function, so that ciphers.py can time them in turn with ours.
#include <cryptopp/aes.h>
#include <cryptopp/camellia.h>
#include <cryptopp/eax.h>
#include <cryptopp/hight.h>
#include <cryptopp/modes.h>
#include <cryptopp/simon.h>
#include <cryptopp/speck.h>
#include <gcrypt.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

using namespace CryptoPP;

namespace {
const byte zeros[16] = {};
using Work = std::function<void(byte *out, const byte *in, size_t size)>;

template <class Cipher> Work ctr() {
    auto mode = std::make_shared<typename CTR_Mode<Cipher>::Encryption>(zeros, 16, zeros);
    return [mode](byte *out, const byte *in, size_t size) {
        mode->Resynchronize(zeros);
        mode->ProcessData(out, in, size);
    };
}

template <class Cipher> Work eax() {
    auto mode = std::make_shared<typename EAX<Cipher>::Encryption>();
    const size_t n = Cipher::BLOCKSIZE;
    // Setting a nonce twice running upsets Crypto++ 8.7, so the first one gets its message.
    byte tag[n];
    mode->SetKeyWithIV(zeros, 16, zeros, n);
    mode->TruncatedFinal(tag, n);
    return [mode](byte *out, const byte *in, size_t size) {
        mode->EncryptAndAuthenticate(out, out + size, n, zeros, n, nullptr, 0, in, size);
    };
}

Work gcrypt_ctr(int cipher) {
    gcry_cipher_hd_t handle;
    gcry_check_version(nullptr);
    gcry_cipher_open(&handle, cipher, GCRY_CIPHER_MODE_CTR, 0);
    gcry_cipher_setkey(handle, zeros, 16);
    return [handle](byte *out, const byte *in, size_t size) {
        gcry_cipher_setctr(handle, zeros, 16);
        gcry_cipher_encrypt(handle, out, size, in, size);
    };
}
} // namespace

// Encrypts `count` times under a key and nonce of zeros. `out` has room for a tag.
extern "C" void repeat(const char *name, byte *out, const byte *in, size_t size, size_t count) {
    static const std::map<std::string, Work> peers = {
        {"Crypto++ aes-128-ctr", ctr<AES>()},
        {"Crypto++ camellia-128-ctr", ctr<Camellia>()},
        {"Crypto++ hight-ctr", ctr<HIGHT>()},
        {"Crypto++ simon-64-128-ctr", ctr<SIMON64>()},
        {"Crypto++ speck-64-128-ctr", ctr<SPECK64>()},
        {"Crypto++ aes-128", eax<AES>()},
        {"Crypto++ camellia-128", eax<Camellia>()},
        {"Crypto++ hight", eax<HIGHT>()},
        {"Crypto++ simon-64-128", eax<SIMON64>()},
        {"Crypto++ speck-64-128", eax<SPECK64>()},
        {"libgcrypt aes-128-ctr", gcrypt_ctr(GCRY_CIPHER_AES128)},
        {"libgcrypt camellia-128-ctr", gcrypt_ctr(GCRY_CIPHER_CAMELLIA128)},
    };
    const Work &work = peers.at(name);
    while (count--)
        work(out, in, size);
}
