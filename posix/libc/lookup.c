/* The heart of getaddrinfo. musl's own would read files and ask DNS itself, and knows no mDNS. */
#include <string.h>

#include "lookup.h"
#include "posix/interface.h"

static int add_own(struct address *found, int family, int flags)
{
    *found = (struct address){.family = family};
    if (!(flags & AI_PASSIVE)) {
        found->addr[0] = family == AF_INET ? 127 : 0;
        found->addr[family == AF_INET ? 3 : 15] = 1;
    }
    return 1;
}

/* IPv4 comes first, and IPv6 only if there is none: most apps try just the first address. */
static int look_up(struct address *found, const char *name, int family, int flags)
{
    if (name == NULL) {
        int count = family != AF_INET6 ? add_own(found, AF_INET, flags) : 0;
        return count + (family != AF_INET ? add_own(found + count, AF_INET6, flags) : 0);
    }
    int result = __lookup_ipliteral(found, name, family);
    if (result != 0 || (flags & AI_NUMERICHOST)) {
        return result != 0 ? result : EAI_NONAME;
    }
    *found = (struct address){.family = family == AF_INET6 ? AF_INET6 : AF_INET};
    result = __lions_look_up(name, found->family, found->addr);
    if (result == EAI_NONAME && family == AF_UNSPEC) {
        found->family = AF_INET6;
        result = __lions_look_up(name, AF_INET6, found->addr);
    }
    return result == 0 ? 1 : result == EAI_AGAIN ? EAI_AGAIN : EAI_NONAME;
}

int __lookup_name(struct address found[static MAXADDRS], char canonical[static 256],
                  const char *name, int family, int flags)
{
    size_t bytes = name != NULL ? strnlen(name, 256) : 0;
    if (name != NULL && (bytes == 0 || bytes == 256)) {
        return EAI_NONAME;
    }
    memcpy(canonical, name != NULL ? name : "", bytes + 1);
    int count = look_up(found, name, family, flags);
    if (count < 0 && family == AF_INET6 && (flags & AI_V4MAPPED) &&
        (count = look_up(found, name, AF_INET, flags)) > 0) {
        struct address mapped = {.family = AF_INET6, .addr = {[10] = 0xff, 0xff}};
        memcpy(mapped.addr + 12, found->addr, 4);
        *found = mapped;
    }
    return count;
}
