#include "micropython-port/heap.h"

#include <string.h>

#include "py/cstack.h"
#include "py/gc.h"
#include "py/runtime.h"

#include "micropython-port/threads.h"
#include "micropython-port/vm.h"
#include "runtime/app.h"

#define RESERVE_PIECE_BYTES ((size_t)8192)
#define OUTER_FRAMES_BYTES 16384 /* of the stack, where frames last as long as the program */

MP_REGISTER_ROOT_POINTER(void *heap_reserve[4]);

static size_t reserve_pieces;

/* The last interpreter's pointers would keep alive whatever comes to lie at their addresses. */
static MP_NOINLINE void forget_last_heap(void)
{
    uint8_t *roots = (uint8_t *)&MP_STATE_THREAD(dict_locals);
    memset(roots, 0, (uint8_t *)&MP_STATE_VM(qstr_last_chunk) - roots);
    volatile uintptr_t outer_frames[OUTER_FRAMES_BYTES / sizeof(uintptr_t)];
    for (size_t index = 0; index < MP_ARRAY_SIZE(outer_frames); index++) {
        outer_frames[index] = 0;
    }
}

void heap_init(void *stack_top)
{
    forget_last_heap();
    mp_cstack_init_with_top(stack_top, (uint8_t *)stack_top - app_config->stack.start);
    collector_init(app_config->heap.start, app_config->heap.bytes);
    hash_draw_secret();
    qstr_index_clear();
    text_forget_characters();
    text_forget_indices();
    reserve_pieces = 0;
}

void heap_restore_reserve(void)
{
    while (reserve_pieces < MP_ARRAY_SIZE(MP_STATE_PORT(heap_reserve))) {
        /* Only when there is plenty besides, or this would take back the piece just let go. */
        void *plenty = m_malloc_maybe(8 * RESERVE_PIECE_BYTES);
        if (plenty == NULL) {
            return;
        }
        MP_STATE_PORT(heap_reserve)
        [reserve_pieces++] = gc_realloc(plenty, RESERVE_PIECE_BYTES, false);
    }
}

bool heap_release_reserve(void)
{
    if (reserve_pieces == 0) {
        return false;
    }
    gc_free(MP_STATE_PORT(heap_reserve)[--reserve_pieces]);
    MP_STATE_PORT(heap_reserve)[reserve_pieces] = NULL;
    return true;
}

static MP_NOINLINE void mark_from_stack(void)
{
    void **bottom = (void **)__builtin_frame_address(0);
    gc_collect_root(bottom, (void **)MP_STATE_THREAD(stack_top) - bottom);
}

void gc_collect(void)
{
    __builtin_unwind_init(); /* Spills the registers that may hold a caller's only pointer. */
    text_forget_indices();
    threads_keep_stacks();
    gc_collect_start();
    mark_from_stack();
    threads_mark();
    gc_collect_end();
}

/*
 * MicroPython's compiler recurses on nested source and never checks the stack. The build has each
 * of its functions call this on entry.
 */
// NOLINTNEXTLINE(bugprone-reserved-identifier): the C compiler fixes the name
void __cyg_profile_func_enter_bare(void)
{
    mp_cstack_check();
}
