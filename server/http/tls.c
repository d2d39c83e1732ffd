/* Loads or makes the key and the certificate. Main thread. */
#include "server/http/tls.h"

#include "server/daemon/digest.h"
#include "server/daemon/log.h"

#include <errno.h>
#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_FILE = 1 * MIB, DAY_SECONDS = 86400, SHA256_SIZE = 32 };

static gnutls_datum_t datum_of(const struct bytes *bytes)
{
    return (gnutls_datum_t){bytes->data, (unsigned)bytes->size};
}

static void take_datum(struct bytes *bytes, gnutls_datum_t *datum)
{
    bytes_add(bytes, datum->data, datum->size);
    gnutls_free(datum->data);
}

static int add_name(gnutls_x509_crt_t certificate, gnutls_x509_subject_alt_name_t kind, struct slice name)
{
    return gnutls_x509_crt_set_subject_alt_name(certificate, kind, name.data, (unsigned)name.size, GNUTLS_FSAN_APPEND);
}

/* Clients pin the key, so the certificate never expires. Its names serve those that trust it as an authority. */
static bool sign(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof host - 1);
    return !gnutls_x509_crt_set_version(certificate, 3) &&
           !gnutls_x509_crt_set_serial(certificate, digest_random().hex, 16) &&
           !gnutls_x509_crt_set_activation_time(certificate, time(NULL) - DAY_SECONDS) &&
           !gnutls_x509_crt_set_expiration_time(certificate, (time_t)-1) &&
           !gnutls_x509_crt_set_dn(certificate, "CN=telecl", NULL) && !gnutls_x509_crt_set_key(certificate, key) &&
           !add_name(certificate, GNUTLS_SAN_DNSNAME, slice_of_text("localhost")) &&
           !add_name(certificate, GNUTLS_SAN_DNSNAME, slice_of_text(host[0] ? host : "telecl")) &&
           !add_name(certificate, GNUTLS_SAN_IPADDRESS, (struct slice){(uint8_t[]){127, 0, 0, 1}, 4}) &&
           !gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0);
}

static bool make_pair(struct tls *tls)
{
    gnutls_x509_privkey_t key = NULL;
    gnutls_x509_crt_t certificate = NULL;
    gnutls_datum_t key_text = {0}, certificate_text = {0};
    bool made =
        !gnutls_x509_privkey_init(&key) && !gnutls_x509_crt_init(&certificate) &&
        !gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0) &&
        sign(certificate, key) &&
        !gnutls_x509_privkey_export2_pkcs8(key, GNUTLS_X509_FMT_PEM, NULL, GNUTLS_PKCS_PLAIN, &key_text) &&
        !gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &certificate_text);

    take_datum(&tls->key, &key_text);
    take_datum(&tls->certificate, &certificate_text);
    gnutls_x509_crt_deinit(certificate);
    gnutls_x509_privkey_deinit(key);
    return made;
}

static int find_pin(struct tls *tls)
{
    gnutls_datum_t certificate = datum_of(&tls->certificate), public_key = {0}, encoded = {0};
    gnutls_pubkey_t key = NULL;
    uint8_t digest[SHA256_SIZE];
    int error;

    if (!(error = gnutls_pubkey_init(&key)) &&
        !(error = gnutls_pubkey_import_x509_raw(key, &certificate, GNUTLS_X509_FMT_PEM, 0)) &&
        !(error = gnutls_pubkey_export2(key, GNUTLS_X509_FMT_DER, &public_key)) &&
        !(error = gnutls_hash_fast(GNUTLS_DIG_SHA256, public_key.data, public_key.size, digest)) &&
        !(error = gnutls_base64_encode2(&(gnutls_datum_t){digest, sizeof digest}, &encoded))) {
        log_event("tls_key", "curl_option", path_format("--pinnedpubkey sha256//%s", (char *)encoded.data).text, NULL);
        memcpy(tls->pin, encoded.data, TLS_PIN_LENGTH);
        for (char *letter = tls->pin; (letter = strpbrk(letter, "+/"));)
            *letter = *letter == '+' ? '-' : '_';
    }
    gnutls_free(encoded.data);
    gnutls_free(public_key.data);
    gnutls_pubkey_deinit(key);
    return error;
}

/* libmicrohttpd does not say what is wrong with a pair. */
static int check_pair(const struct tls *tls)
{
    gnutls_datum_t certificate = datum_of(&tls->certificate), key = datum_of(&tls->key);
    gnutls_certificate_credentials_t credentials;
    int error = gnutls_certificate_allocate_credentials(&credentials);

    if (!error) {
        error = gnutls_certificate_set_x509_key_mem(credentials, &certificate, &key, GNUTLS_X509_FMT_PEM);
        gnutls_certificate_free_credentials(credentials);
    }
    return error;
}

static cl_int read_pair(struct tls *tls, const char *certificate, const char *key, struct failure *failure)
{
    bool has_certificate = bytes_add_file(&tls->certificate, certificate, LONGEST_FILE);

    if (!has_certificate || !bytes_add_file(&tls->key, key, LONGEST_FILE))
        return fail(failure, STATUS_BAD_REQUEST, "cannot read %s: %s", has_certificate ? key : certificate,
                    strerror(errno));
    int error = check_pair(tls);
    return error ? fail(failure, STATUS_BAD_REQUEST, "%s and %s are no PEM certificate and its key: %s", certificate,
                        key, gnutls_strerror(error))
                 : CL_SUCCESS;
}

cl_int tls_open(struct tls *tls, const struct daemon *daemon, struct failure *failure)
{
    const struct options *options = &daemon->options;
    struct path key = path_format("%s/key.pem", daemon->state.text),
                certificate = path_format("%s/certificate.pem", daemon->state.text);

    if (options->tls_cert)
        return read_pair(tls, options->tls_cert, options->tls_key ? options->tls_key : options->tls_cert, failure);
    if (options->tls_key)
        return fail(failure, STATUS_BAD_REQUEST, "--tls-key needs --tls-cert");
    /* The key is written last, so a pair is never used before it is whole. */
    if (access(key.text, F_OK) == 0) {
        if (read_pair(tls, certificate.text, key.text, failure))
            return failure->status;
    } else if (!make_pair(tls) || !files_replace(certificate.text, slice_of(&tls->certificate), true) ||
               !files_replace(key.text, slice_of(&tls->key), true)) {
        return fail(failure, STATUS_INTERNAL, "cannot make %s: %s", key.text, strerror(errno));
    }
    int error = find_pin(tls);
    return error ? fail(failure, STATUS_INTERNAL, "%s: %s", certificate.text, gnutls_strerror(error)) : CL_SUCCESS;
}
