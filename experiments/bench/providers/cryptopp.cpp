// Crypto++ behind three C functions. cryptopp.py compiles this on first use.
// An algorithm is a set of named operations from bytes to bytes, as records.py lists them.
#define CRYPTOPP_ENABLE_NAMESPACE_WEAK 1
#include <cryptopp/aes.h>
#include <cryptopp/blowfish.h>
#include <cryptopp/chacha.h>
#include <cryptopp/chachapoly.h>
#include <cryptopp/des.h>
#include <cryptopp/dh.h>
#include <cryptopp/dsa.h>
#include <cryptopp/eccrypto.h>
#include <cryptopp/gcm.h>
#include <cryptopp/hmac.h>
#include <cryptopp/idea.h>
#include <cryptopp/md5.h>
#include <cryptopp/modes.h>
#include <cryptopp/oids.h>
#include <cryptopp/osrng.h>
#include <cryptopp/poly1305.h>
#include <cryptopp/pssr.h>
#include <cryptopp/rc5.h>
#include <cryptopp/rc6.h>
#include <cryptopp/rsa.h>
#include <cryptopp/sha.h>
#include <cryptopp/sha3.h>
#include <cryptopp/shake.h>
#include <cryptopp/twofish.h>
#include <cryptopp/whrlpool.h>
#include <cryptopp/xed25519.h>
#include <cryptopp/xtrcrypt.h>

#include <functional>
#include <map>
#include <memory>
#include <vector>

using namespace CryptoPP;
using std::make_shared, std::shared_ptr;

namespace {

using Bytes = std::vector<byte>;
using Operation = std::function<size_t(const byte *in, size_t size, byte *out)>;
using Operations = std::map<std::string, Operation>;

struct Inputs {
    Bytes key, nonce, message;
};

constexpr size_t TAG = 16;
AutoSeededRandomPool rng;
thread_local std::string failure;

void require(bool holds) {
    if (!holds)
        throw std::runtime_error("the input was refused");
}

Operation keying(shared_ptr<SimpleKeyingInterface> cipher, const Inputs &with) {
    Operation set = [cipher, nonce = with.nonce](const byte *key, size_t size, byte *) {
        cipher->SetKeyWithIV(key, size, nonce.data(), nonce.size());
        return 0;
    };
    set(with.key.data(), with.key.size(), nullptr);
    return set;
}

Operation streaming(shared_ptr<SymmetricCipher> cipher, Bytes nonce) {
    return [=](const byte *in, size_t size, byte *out) {
        cipher->Resynchronize(nonce.data(), nonce.size());
        cipher->ProcessData(out, in, size);
        return size;
    };
}

template <class Mode> Operations stream(const Inputs &with) {
    auto forward = make_shared<typename Mode::Encryption>();
    auto backward = make_shared<typename Mode::Decryption>();
    keying(backward, with);
    return {{"key", keying(forward, with)},
            {"encrypt", streaming(forward, with.nonce)},
            {"decrypt", streaming(backward, with.nonce)}};
}

template <class Mode> Operations aead(const Inputs &with) {
    auto sealer = make_shared<typename Mode::Encryption>();
    auto opener = make_shared<typename Mode::Decryption>();
    keying(opener, with);
    Bytes nonce = with.nonce;
    auto seal = [=](const byte *in, size_t size, byte *out) {
        sealer->EncryptAndAuthenticate(out, out + size, TAG, nonce.data(), nonce.size(), nullptr, 0,
                                       in, size);
        return size + TAG;
    };
    auto unseal = [=](const byte *in, size_t size, byte *out) {
        require(size >= TAG && opener->DecryptAndVerify(out, in + size - TAG, TAG, nonce.data(),
                                                        nonce.size(), nullptr, 0, in, size - TAG));
        return size - TAG;
    };
    return {{"key", keying(sealer, with)}, {"encrypt", seal}, {"decrypt", unseal}};
}

Operation digesting(shared_ptr<HashTransformation> hash) {
    return [=](const byte *in, size_t size, byte *out) {
        hash->CalculateDigest(out, in, size);
        return hash->DigestSize();
    };
}

template <class Hash, unsigned... digest_size> Operations hash(const Inputs &) {
    return {{"digest", digesting(make_shared<Hash>(digest_size...))}};
}

template <class Hash> Operations hmac(const Inputs &with) {
    return {{"digest", digesting(make_shared<HMAC<Hash>>(with.key.data(), with.key.size()))}};
}

Operations poly1305(const Inputs &with) {
    auto mac = make_shared<Poly1305<AES>>(with.key.data(), with.key.size());
    auto digest = [mac, nonce = with.nonce](const byte *in, size_t size, byte *out) {
        mac->Resynchronize(nonce.data(), nonce.size());
        mac->CalculateDigest(out, in, size);
        return TAG;
    };
    return {{"digest", digest}};
}

template <class Scheme, class... Parameter>
Operations signatures(const Inputs &with, const Parameter &...parameter) {
    auto signer = make_shared<typename Scheme::Signer>(rng, parameter...);
    auto verifier = make_shared<typename Scheme::Verifier>(*signer);
    auto sign = [=](const byte *in, size_t size, byte *out) {
        return signer->SignMessage(rng, in, size, out);
    };
    auto verify = [verifier, message = with.message](const byte *in, size_t size, byte *) {
        require(verifier->VerifyMessage(message.data(), message.size(), in, size));
        return 0;
    };
    return {{"sign", sign}, {"verify", verify}};
}

template <unsigned bits> Operations rsa_pss(const Inputs &with) {
    return signatures<RSASS<PSS, SHA256>>(with, bits);
}

template <unsigned bits> Operations rsa_oaep(const Inputs &) {
    auto opener = make_shared<RSAES<OAEP<SHA256>>::Decryptor>(rng, bits);
    auto sealer = make_shared<RSAES<OAEP<SHA256>>::Encryptor>(*opener);
    auto encrypt = [=](const byte *in, size_t size, byte *out) {
        sealer->Encrypt(rng, in, size, out);
        return sealer->CiphertextLength(size);
    };
    auto decrypt = [=](const byte *in, size_t size, byte *out) {
        DecodingResult result = opener->Decrypt(rng, in, size, out);
        require(result.isValidCoding);
        return result.messageLength;
    };
    return {{"encrypt", encrypt}, {"decrypt", decrypt}};
}

Operations agreement(shared_ptr<SimpleKeyAgreementDomain> group) {
    Bytes secret(group->PrivateKeyLength()), shown(group->PublicKeyLength());
    group->GenerateKeyPair(rng, secret.data(), shown.data());
    auto generate = [=](const byte *, size_t, byte *out) {
        group->GenerateKeyPair(rng, out + shown.size(), out);
        return shown.size();
    };
    auto show = [=](const byte *, size_t, byte *out) {
        return std::copy(shown.begin(), shown.end(), out) - out;
    };
    auto agree = [=](const byte *in, size_t size, byte *out) {
        require(size == shown.size() && group->Agree(out, secret.data(), in));
        return group->AgreedValueLength();
    };
    return {{"generate", generate}, {"public", show}, {"agree", agree}};
}

Operations dh(const Inputs &with) {
    return agreement(make_shared<DH>(Integer(with.key.data(), with.key.size()), Integer::Two()));
}

Operations xtr(const Inputs &) {
    static auto group = make_shared<XTR_DH>(rng, 342, 226); // Both parties need the same one.
    return agreement(group);
}

// AES takes its key size from the key.
const std::map<std::string, Operations (*)(const Inputs &)> ALGORITHMS = {
    {"aes-ctr", stream<CTR_Mode<AES>>},
    {"aes-cfb", stream<CFB_Mode<AES>>},
    {"aes-gcm", aead<GCM<AES, GCM_2K_Tables>>},
    {"aes-gcm-64k", aead<GCM<AES, GCM_64K_Tables>>},
    {"chacha20", stream<ChaChaTLS>},
    {"chacha20-poly1305", aead<ChaCha20Poly1305>},
    {"blowfish-ctr", stream<CTR_Mode<Blowfish>>},
    {"des-ctr", stream<CTR_Mode<DES>>},
    {"des-ede3-ctr", stream<CTR_Mode<DES_EDE3>>},
    {"des-xex3-ctr", stream<CTR_Mode<DES_XEX3>>},
    {"idea-ctr", stream<CTR_Mode<IDEA>>},
    {"rc5-r16-ctr", stream<CTR_Mode<RC5>>},
    {"rc6-ctr", stream<CTR_Mode<RC6>>},
    {"twofish-ctr", stream<CTR_Mode<Twofish>>},
    {"md5", hash<Weak::MD5>},
    {"sha-1", hash<SHA1>},
    {"sha-256", hash<SHA256>},
    {"sha-512", hash<SHA512>},
    {"sha3-224", hash<SHA3_224>},
    {"sha3-256", hash<SHA3_256>},
    {"sha3-512", hash<SHA3_512>},
    {"shake256", hash<SHAKE256, 32>},
    {"whirlpool", hash<Whirlpool>},
    {"hmac-md5", hmac<Weak::MD5>},
    {"hmac-sha-1", hmac<SHA1>},
    {"hmac-sha-256", hmac<SHA256>},
    {"poly1305-aes", poly1305},
    {"rsa-1024-oaep", rsa_oaep<1024>},
    {"rsa-2048-oaep", rsa_oaep<2048>},
    {"rsa-1024-pss", rsa_pss<1024>},
    {"rsa-2048-pss", rsa_pss<2048>},
    {"dsa-1024", [](const Inputs &with) { return signatures<DSA>(with, 1024u); }},
    {"ecdsa-p256",
     [](const Inputs &with) { return signatures<ECDSA<ECP, SHA256>>(with, ASN1::secp256r1()); }},
    {"ecdsa-b233",
     [](const Inputs &with) { return signatures<ECDSA<EC2N, SHA256>>(with, ASN1::sect233r1()); }},
    {"ed25519", signatures<ed25519>},
    {"dh-1024", dh},
    {"dh-2048", dh},
    {"xtr-dh-342", xtr},
    {"x25519", [](const Inputs &) { return agreement(make_shared<x25519>()); }},
};

} // namespace

extern "C" {

// Why the last call gave null or -1.
const char *shim_failure() {
    return failure.c_str();
}

// The operations last as long as the process.
const Operations *shim_open(const char *name, const byte *key, size_t key_size, const byte *nonce,
                            size_t nonce_size, const byte *message, size_t message_size) try {
    Inputs with{
        {key, key + key_size}, {nonce, nonce + nonce_size}, {message, message + message_size}};
    return new Operations(ALGORITHMS.at(name)(with));
} catch (const std::exception &error) {
    failure = error.what();
    return nullptr;
}

// Does an operation `count` times, and gives the size of its output.
ptrdiff_t shim_run(const Operations *operations, const char *name, const byte *in, size_t size,
                   byte *out, size_t count) try {
    const Operation &operation = operations->at(name);
    size_t written = 0;
    while (count--)
        written = operation(in, size, out);
    return written;
} catch (const std::exception &error) {
    failure = error.what();
    return -1;
}
}
