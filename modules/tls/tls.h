/* What the parts of `_tls` share. They bind runtime/tls/, and tls.py makes SSLContext of them. */
#pragma once

#include "micropython-port/module.h"

#include "runtime/tls/connection.h"

/* The objects here also keep alive what the connection's settings point into. */
typedef struct {
    mp_obj_base_t base;
    mp_obj_t transport;
    mp_obj_t context;
    mp_obj_t roots; /* a tuple of buffers */
    mp_obj_t identity;
    mp_obj_t tickets;
    mp_obj_t verify_callback;
    mp_obj_t choose_identity;
    mp_obj_t raised;  /* by Python that mbedTLS called, and kept until mbedTLS has returned */
    int stream_error; /* the transport's last, as Python numbers it */
    int wait_error;   /* Unless 0, the transport is a socket that must give this and not wait. */
    tls_connection_t connection;
} tls_socket_t;

/* A transport that is a socket of some other C code's, which closes it after the SSLSocket. */
typedef struct {
    mp_obj_base_t base;
    net_socket_t *socket;
} tls_wire_t;

extern const mp_obj_type_t tls_error_type;
extern const mp_obj_type_t tls_verification_error_type;
extern const mp_obj_type_t tls_identity_type;
extern const mp_obj_type_t tls_socket_type;
extern const mp_obj_type_t tls_tickets_type;
extern const mp_obj_type_t tls_wire_type;

/* Its carrier is a tls_socket_t whose transport is any stream of Python's. */
extern const tls_transport_t tls_over_stream;

static inline tls_socket_t *tls_socket_of(tls_connection_t *connection)
{
    return (tls_socket_t *)((char *)connection - offsetof(tls_socket_t, connection));
}

/* The exception for an error of mbedTLS's, and for its flags on a certificate. */
mp_obj_t tls_error(int code);
mp_obj_t tls_verification_error(uint32_t flags, bool has_roots);

mp_obj_t tls_socket_make_new(const mp_obj_type_t *type, size_t count, size_t keywords,
                             const mp_obj_t *arguments);

/* Raises unless the object is an Identity. */
tls_identity_t *tls_identity_of(mp_obj_t object);

/* NULL unless the object is a Tickets. */
tls_tickets_t *tls_tickets_of(mp_obj_t object);

MP_DECLARE_CONST_FUN_OBJ_1(tls_read_certificates_obj);
