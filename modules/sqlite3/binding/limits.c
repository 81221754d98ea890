/*
 * SQLite recurses as deeply as its limits allow, and never looks at the stack. So the limits that
 * bound a recursion are lowered to what the calling thread has room for.
 */
#include "modules/sqlite3/binding/binding.h"

#include "py/cstack.h"

#define LEVEL_BYTES 1024
#define LEVELS_STEP 16 /* so that the limits seldom change */
#define STACK_MARGIN_USED_BYTES (MICROPY_STACK_CHECK_MARGIN / 2)

static const struct {
    int category;
    int per_level;
} bounds[DEPTH_LIMITS] = {
    {SQLITE_LIMIT_EXPR_DEPTH, 1},
    {SQLITE_LIMIT_COMPOUND_SELECT, 1},
    {SQLITE_LIMIT_TRIGGER_DEPTH, 1},
    {SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 12},
};

void limits_init(database_t *database)
{
    for (size_t index = 0; index < DEPTH_LIMITS; index++) {
        database->depth_limits[index] = sqlite3_limit(database->native, bounds[index].category, -1);
    }
}

void limits_fit_to_stack(database_t *database)
{
    size_t most = MP_STATE_THREAD(stack_limit) + STACK_MARGIN_USED_BYTES;
    size_t levels = (most - MIN(most, mp_cstack_usage())) / LEVEL_BYTES;
    levels = MAX(levels - levels % LEVELS_STEP, 1);
    if (levels == database->stack_levels) {
        return;
    }
    database->stack_levels = levels;
    for (size_t index = 0; index < DEPTH_LIMITS; index++) {
        int room = (int)levels * bounds[index].per_level;
        int wanted = database->depth_limits[index];
        bool is_unlimited = wanted == 0 && bounds[index].category == SQLITE_LIMIT_COMPOUND_SELECT;
        sqlite3_limit(database->native, bounds[index].category,
                      is_unlimited ? room : MIN(wanted, room));
    }
}

/* As sqlite3_limit, but it answers with what the user set. */
int limits_exchange(database_t *database, int category, int limit)
{
    int former = sqlite3_limit(database->native, category, limit);
    for (size_t index = 0; index < DEPTH_LIMITS; index++) {
        if (bounds[index].category == category) {
            former = database->depth_limits[index];
            if (limit >= 0) {
                database->depth_limits[index] = sqlite3_limit(database->native, category, -1);
                database->stack_levels = 0;
            }
        }
    }
    return former;
}
