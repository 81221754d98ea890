/* An https URL, in the parts that a request needs. */
#pragma once

#include "runtime/http/text.h"

#define URL_HOST_BYTES 254
#define URL_PATH_BYTES 4096 /* A store of objects may redirect to a URL with a long signature. */
#define URL_USUAL_PORT 443

typedef struct {
    char host[URL_HOST_BYTES];
    uint16_t port;
    char path[URL_PATH_BYTES]; /* with any query; printable ASCII, with no space */
} url_t;

/*
 * Makes `url` what a link on its page would lead to. For a whole URL it may be all zeros. Returns
 * NULL, or what is wrong with the link: `url` is then of no use. The server resolves any "..".
 */
const char *url_follow(url_t *url, span_t link);
