/*
 * Both ends know each other by a public key alone, as with ssh. A certificate is only the wrapping
 * in which TLS carries that key, so its names, its signature and its dates count for nothing, and
 * the board needs no clock.
 */
#include "apps/operator-agent/credentials.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "mbedtls/base64.h"
#include "mbedtls/sha256.h"

#include "apps/operator-agent/agent.h"
#include "lib/timer.h"
#include "posix/lions/replace_file.h"
#include "runtime/random.h"
#include "runtime/tls/platform.h"

#define KEY_FILE KEY_FOLDER "/board.pem"
#define SUBJECT "CN=lionpy board"
#define CERTIFICATE_BYTES_MAX 1024

static tls_identity_t board;

static bool take_key(void)
{
    const char *fault;
    tls_identity_free(&board);
    board = (tls_identity_t){0};
    tls_text_t key = {agent_memory->key, strlen(agent_memory->key)};
    return tls_identity_read_key(&board, key, (tls_text_t){0}, &fault) == 0;
}

/* 0, or an errno. */
static int read_key(void)
{
    memset(agent_memory->key, 0, sizeof(agent_memory->key));
    int file = open(KEY_FILE, O_RDONLY);
    if (file < 0) {
        return errno;
    }
    int error = read(file, agent_memory->key, sizeof(agent_memory->key) - 1) < 0 ? errno : 0;
    close(file);
    return error != 0 || take_key() ? error : EINVAL;
}

static bool find_key(void)
{
    int error = agent_config->has_disk ? read_key() : ENODEV;
    if (error != 0 && (tls_key_make(agent_memory->key) != 0 || !take_key())) {
        return false;
    }
    if (error == ENOENT) { /* A key that could not be read this time is not overwritten. */
        error = -replace_file(KEY_FILE, agent_memory->key, strlen(agent_memory->key));
    }
    if (error != 0) {
        const char *cause = error == EINVAL ? "the file on its disk is damaged" : strerror(error);
        agent_note("the board's key lasts only until power-off: %s",
                   agent_config->has_disk ? cause : "[operator] names no disk");
    }
    agent_memory->keeps_key = error == 0;
    agent_memory->has_key = true;
    return true;
}

static bool wrap_key(void)
{
    static uint8_t der[CERTIFICATE_BYTES_MAX];
    uint8_t serial_number = 1;
    mbedtls_x509write_cert draft;
    mbedtls_x509write_crt_init(&draft);
    mbedtls_x509write_crt_set_md_alg(&draft, MBEDTLS_MD_SHA256);
    mbedtls_x509write_crt_set_subject_key(&draft, &board.key);
    mbedtls_x509write_crt_set_issuer_key(&draft, &board.key);
    bool is_drafted =
        mbedtls_x509write_crt_set_subject_name(&draft, SUBJECT) == 0 &&
        mbedtls_x509write_crt_set_issuer_name(&draft, SUBJECT) == 0 &&
        mbedtls_x509write_crt_set_serial_raw(&draft, &serial_number, 1) == 0 &&
        mbedtls_x509write_crt_set_validity(&draft, "19700101000000", "99991231235959") == 0;
    int bytes =
        is_drafted ? mbedtls_x509write_crt_der(&draft, der, sizeof(der), tls_random, NULL) : 0;
    mbedtls_x509write_crt_free(&draft);
    return bytes > 0 &&
           mbedtls_x509_crt_parse_der(&board.chain, der + sizeof(der) - bytes, bytes) == 0;
}

static void tell_fingerprint(void)
{
    uint8_t digest[32];
    uint8_t text[48] = "";
    size_t bytes;
    mbedtls_sha256(board.chain.pk_raw.p, board.chain.pk_raw.len, digest, false);
    mbedtls_base64_encode(text, sizeof(text), &bytes, digest, sizeof(digest));
    agent_note("the board's key is SHA256:%.43s", text); /* without the padding, as ssh has it */
}

bool credentials_prepare(void)
{
    if (!random_is_secret()) {
        agent_note("operators cannot connect: the board has no source of entropy");
        return false;
    }
    bool is_ready = tls_library_take() == 0 && (agent_memory->has_key ? take_key() : find_key());
    if (!is_ready || !wrap_key()) {
        agent_note("operators cannot connect: the board's key could not be made");
        return false;
    }
    tell_fingerprint();
    return true;
}

/* All keys on P-256 start alike, the board's among them, and end with their x and y. */
static const operator_t *owner_of(const mbedtls_x509_buf *key)
{
    const mbedtls_x509_buf *model = &board.chain.pk_raw;
    size_t start = model->len - sizeof(agent_config->operators->key);
    if (key->len != model->len || memcmp(key->p, model->p, start) != 0) {
        return NULL;
    }
    for (size_t index = 0; index < agent_config->operator_count; index++) {
        const operator_t *known = &agent_config->operators[index];
        if (memcmp(key->p + start, known->key, sizeof(known->key)) == 0) {
            return known;
        }
    }
    return NULL;
}

static int judge(void *admitted, mbedtls_x509_crt *certificate, int depth, uint32_t *flags)
{
    const operator_t *owner = depth == 0 ? owner_of(&certificate->pk_raw) : NULL;
    *(const operator_t **)admitted = owner;
    *flags = owner != NULL ? 0 : MBEDTLS_X509_BADCERT_NOT_TRUSTED;
    return 0;
}

bool credentials_demand(tls_connection_t *connection, net_socket_t *socket,
                        const operator_t **admitted)
{
    const tls_settings_t settings = {
        .is_server = true,
        .verify_mode = MBEDTLS_SSL_VERIFY_REQUIRED,
        .identity = &board,
        .ciphers = tls_ciphers(true),
        .version_min = MBEDTLS_SSL_VERSION_TLS1_3, /* which hides who the operator is */
        .version_max = MBEDTLS_SSL_VERSION_TLS1_3,
        .patience_ns = TLS_HANDSHAKE_TIMEOUT_S * NS_PER_S,
    };
    *admitted = NULL;
    if (tls_open(connection, &settings, &tls_over_socket, socket) != 0) {
        return false;
    }
    mbedtls_ssl_set_verify(&connection->session, judge, (void *)admitted);
    return true;
}
