#include "apps/update-receiver/pull/url.h"

/* Takes off and returns what comes before any of the `ends`, or all. */
static span_t take_until(span_t *text, const char *ends)
{
    span_t taken = {text->start, 0};
    while (taken.bytes < text->bytes && strchr(ends, text->start[taken.bytes]) == NULL) {
        taken.bytes++;
    }
    *text = span_after(*text, taken.bytes);
    return taken;
}

static bool is_host(span_t name)
{
    for (size_t index = 0; index < name.bytes; index++) {
        char each = name.start[index];
        bool is_letter = (each | 0x20) >= 'a' && (each | 0x20) <= 'z';
        if (!is_letter && (each < '0' || each > '9') && strchr("-._", each) == NULL) {
            return false;
        }
    }
    return name.bytes > 0 && name.bytes < URL_HOST_BYTES;
}

static const char *take_server(url_t *url, span_t *link)
{
    span_t server = take_until(link, "/?");
    span_t host = span_cut(&server, ':');
    uint64_t port = URL_USUAL_PORT;
    if (!is_host(host) || (server.bytes > 0 && !span_take_number(&server, &port)) ||
        server.bytes > 0 || port == 0 || port > UINT16_MAX) {
        return "names no server by its name or IPv4 address";
    }
    memcpy(url->host, host.start, host.bytes);
    url->host[host.bytes] = '\0';
    url->port = (uint16_t)port;
    memcpy(url->path, "/", 2);
    return NULL;
}

/* How much of the path stays before the link. */
static size_t kept_bytes(const char *path, span_t link)
{
    if (link.bytes == 0) {
        return strlen(path);
    }
    size_t bytes = link.start[0] == '/' ? 0 : strcspn(path, "?");
    while (link.start[0] != '?' && bytes > 0 && path[bytes - 1] != '/') {
        bytes--;
    }
    return bytes;
}

static const char *follow_path(url_t *url, span_t link)
{
    size_t kept = kept_bytes(url->path, link);
    writer_t writer = writer_into(url->path + kept, sizeof(url->path) - kept);
    for (size_t index = 0; index < link.bytes; index++) {
        uint8_t each = link.start[index];
        if (each == ' ' ||
            each > '~') { /* Some servers leave these as they are in a file's name. */
            const char *digits = "0123456789ABCDEF";
            write_span(&writer, (span_t){(char[]){'%', digits[each >> 4], digits[each & 15]}, 3});
        } else {
            write_span(&writer, (span_t){&link.start[index], 1});
        }
    }
    if (writer.at == writer.end) {
        return "is too long";
    }
    *writer.at = '\0';
    return NULL;
}

const char *url_follow(url_t *url, span_t link)
{
    for (size_t index = 0; index < link.bytes; index++) {
        if ((uint8_t)link.start[index] < ' ') {
            return "has a control character";
        }
    }
    link = take_until(&link, "#");
    span_t rest = link;
    span_t scheme = take_until(&rest, ":/?");
    if (span_skip(&rest, SPAN(":"))) {
        if (!span_is(scheme, SPAN("https"))) {
            return "is not https";
        }
        link = rest;
    }
    const char *problem = span_skip(&link, SPAN("//")) ? take_server(url, &link)
                          : url->port == 0             ? "names no server"
                                                       : NULL;
    return problem != NULL ? problem : follow_path(url, link);
}
