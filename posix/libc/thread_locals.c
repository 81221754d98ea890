/* _Thread_local variables. The compiler's -femulated-tls has it ask here for each one's address. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "posix/interface.h"

typedef struct {
    size_t bytes, alignment;
    size_t number; /* from 1, once it has been used */
    const void *first_value;
} variable_t;

typedef struct {
    size_t count;
    void *copies[];
} table_t;

static pthread_key_t key;
static size_t variable_count;

static void free_table(void *argument)
{
    table_t *table = argument;
    for (size_t index = 0; index < table->count; index++) {
        __lions_free(table->copies[index]);
    }
    __lions_free(table);
}

static void *or_abort(void *memory)
{
    if (memory == NULL) {
        abort();
    }
    return memory;
}

/* It makes no system call, so no other thread can come between. */
void *__emutls_get_address(variable_t *variable)
{
    if (variable->number == 0) {
        if (variable_count == 0) {
            pthread_key_create(&key, free_table);
        }
        variable->number = ++variable_count;
    }
    table_t *table = pthread_getspecific(key);
    size_t count = table != NULL ? table->count : 0;
    if (table == NULL || count < variable->number) {
        table =
            or_abort(__lions_reallocate(table, sizeof(*table) + variable_count * sizeof(void *)));
        memset(table->copies + count, 0, (variable_count - count) * sizeof(void *));
        table->count = variable_count;
        pthread_setspecific(key, table);
    }
    void **copy = &table->copies[variable->number - 1];
    if (*copy == NULL) {
        *copy = memset(or_abort(__lions_allocate(variable->alignment, variable->bytes)), 0,
                       variable->bytes);
        if (variable->first_value != NULL) {
            memcpy(*copy, variable->first_value, variable->bytes);
        }
    }
    return *copy;
}
