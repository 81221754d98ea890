/* Threads, and the ways in which they wait for each other. Only one prints at a time. */
#include "calls.h"

#include <fenv.h>
#include <sched.h>
#include <semaphore.h>

#define CREW 4
#define ROUNDS 50

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_key_t key;
static sem_t semaphore;
static long total;
static _Thread_local long own = 7;
static _Thread_local _Alignas(64) char own_zeros[100];

static pthread_t start(void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * 1024L);
    NEED((errno = pthread_create(&thread, &attributes, run, argument)) == 0 ? 0 : -1);
    pthread_attr_destroy(&attributes);
    return thread;
}

static long result_of(pthread_t thread)
{
    void *result = NULL;
    return (errno = pthread_join(thread, &result)) == 0 ? (intptr_t)result : -1;
}

/* Each is given its number. Returns the sum of their results. */
static long run_crew(void *(*run)(void *))
{
    pthread_t crew[CREW];
    long sum = 0;
    total = 0;
    for (intptr_t number = 0; number < CREW; number++) {
        crew[number] = start(run, (void *)number);
    }
    for (int number = 0; number < CREW; number++) {
        sum += result_of(crew[number]);
    }
    return sum;
}

static void *echo(void *argument)
{
    return argument;
}

static void *exit_early(void *argument)
{
    pthread_exit(argument);
}

static void *has_its_own_id(void *creator)
{
    return (void *)(intptr_t)(gettid() != getpid() &&
                              !pthread_equal(pthread_self(), *(pthread_t *)creator));
}

static void *post(void *unused)
{
    sem_post(&semaphore);
    return unused;
}

static void *knows_its_stack(void *unused)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t bytes = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom < bytes ? &total : unused;
}

static void starting_and_ending(void)
{
    pthread_t self = pthread_self();
    SHOW(gettid() == getpid());
    SHOW(result_of(start(echo, (void *)5)));
    SHOW(result_of(start(exit_early, (void *)6)));
    SHOW(result_of(start(has_its_own_id, &self)));
    SHOW(result_of(start(knows_its_stack, NULL)) != 0);
    SHOW_ERROR(pthread_setname_np(self, "a name"));
    SHOW_ERROR(pthread_getname_np(self, data, 16));
    SHOW_TEXT(data);

    long sum = 0;
    NEED(sem_init(&semaphore, 0, 0));
    for (intptr_t round = 0; round < 150; round++) { /* Their stacks must be used again. */
        sum += result_of(start(echo, (void *)round));
        sum += pthread_detach(start(post, NULL));
        NEED(sem_wait(&semaphore));
    }
    SHOW(sum);
}

static void *count_under_lock(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex);
        long seen = total;
        if (round % 10 == 0) {
            sched_yield();
        }
        total = seen + 1;
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *try_to_lock(void *lock)
{
    struct timespec soon = in_ms(CLOCK_REALTIME, MOMENT_MS);
    SHOW_ERROR(pthread_mutex_trylock(lock));
    SHOW_ERROR(pthread_mutex_timedlock(lock, &soon));
    return NULL;
}

static void *lock_and_end(void *lock)
{
    return (void *)(intptr_t)pthread_mutex_lock(lock);
}

static void *try_to_write(void *lock)
{
    struct timespec soon = in_ms(CLOCK_REALTIME, MOMENT_MS);
    SHOW_ERROR(pthread_rwlock_timedwrlock(lock, &soon));
    SHOW_ERROR(pthread_rwlock_tryrdlock(lock));
    SHOW_ERROR(pthread_rwlock_unlock(lock));
    return NULL;
}

static void locks(void)
{
    run_crew(count_under_lock);
    SHOW(total);

    pthread_mutexattr_t attributes;
    pthread_mutex_t checked, robust;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    SHOW_ERROR(pthread_mutex_init(&checked, &attributes));
    SHOW_ERROR(pthread_mutex_unlock(&checked));
    SHOW_ERROR(pthread_mutex_lock(&checked));
    SHOW_ERROR(pthread_mutex_lock(&checked));
    result_of(start(try_to_lock, &checked));
    SHOW_ERROR(pthread_mutex_unlock(&checked));

    SHOW_ERROR(pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST));
    SHOW_ERROR(pthread_mutex_init(&robust, &attributes));
    SHOW(result_of(start(lock_and_end, &robust)));
    struct timespec late = in_ms(CLOCK_REALTIME, PATIENCE_MS);
    SHOW_ERROR(pthread_mutex_timedlock(&robust, &late));
    SHOW_ERROR(pthread_mutex_consistent(&robust));
    SHOW_ERROR(pthread_mutex_unlock(&robust));

    pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
    SHOW_ERROR(pthread_rwlock_rdlock(&shared));
    result_of(start(try_to_write, &shared));
    SHOW_ERROR(pthread_rwlock_unlock(&shared));
}

static void *take_turns(void *number)
{
    pthread_mutex_lock(&mutex);
    for (int round = 0; round < 5; round++) {
        while (total % CREW != (intptr_t)number) {
            pthread_cond_wait(&changed, &mutex);
        }
        data[total++] = (char)('a' + (intptr_t)number);
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void time_out_by(clockid_t clock)
{
    pthread_condattr_t attributes;
    pthread_cond_t never;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, clock);
    pthread_cond_init(&never, &attributes);
    int64_t start_ns = now_ns(clock);
    struct timespec soon = in_ms(clock, MOMENT_MS);
    pthread_mutex_lock(&mutex);
    SHOW_ERROR(pthread_cond_timedwait(&never, &mutex, &soon));
    SHOW(now_ns(clock) - start_ns >= MOMENT_NS);
    SHOW_ERROR(pthread_cond_timedwait(&never, &mutex, &soon));
    pthread_mutex_unlock(&mutex);
    SHOW_ERROR(pthread_cond_destroy(&never));
}

static void conditions(void)
{
    run_crew(take_turns);
    SHOW_READ(total);
    time_out_by(CLOCK_REALTIME);
    time_out_by(CLOCK_MONOTONIC);
}

static void count_slowly(void)
{
    nanosleep(MOMENT, NULL);
    total++;
}

static void *meet(void *number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)number;
    intptr_t chosen = 0;
    pthread_once(&once, count_slowly);
    for (int round = 0; round < 3; round++) {
        int result = pthread_barrier_wait(&barrier);
        chosen += result == PTHREAD_BARRIER_SERIAL_THREAD ? total : 0;
    }
    return (void *)chosen;
}

static void semaphores_and_barriers(void)
{
    struct timespec soon = in_ms(CLOCK_REALTIME, MOMENT_MS);
    int value = 0;
    SHOW(sem_trywait(&semaphore));
    SHOW(sem_timedwait(&semaphore, &soon));
    run_crew(post);
    SHOW(sem_getvalue(&semaphore, &value) < 0 ? -1 : value);
    SHOW(sem_init(&semaphore, 0, 0));
    SHOW_ERROR(pthread_barrier_init(&barrier, NULL, CREW));
    SHOW(run_crew(meet));
}

static void add_to_total(void *value)
{
    __atomic_fetch_add(&total, (intptr_t)value, __ATOMIC_RELAXED);
}

/* Returns a bit for each thing that stayed its own while the others ran. */
static void *keep_own_state(void *argument)
{
    intptr_t number = (intptr_t)argument;
    int rounding = (int[]){FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[number];
    intptr_t kept = own == 7 && own_zeros[99] == 0 && (uintptr_t)own_zeros % 64 == 0;
    own = number;
    own_zeros[99] = 1;
    pthread_setspecific(key, (void *)(number + 1));
    fesetround(rounding);
    pthread_barrier_wait(&barrier);
    kept |= (own == number) << 4;
    kept |= (pthread_getspecific(key) == (void *)(number + 1)) << 8;
    kept |= (fegetround() == rounding) << 12;
    return (void *)kept;
}

static void own_state(void)
{
    own = 8;
    SHOW_ERROR(pthread_key_create(&key, add_to_total));
    printf("kept %lx\n", run_crew(keep_own_state));
    SHOW(total);
    SHOW(own);
    SHOW(pthread_getspecific(key) == NULL && fegetround() == FE_TONEAREST);
}

static void *wait_in_read(void *file)
{
    pthread_cleanup_push(add_to_total, (void *)1);
    SHOW(read(*(int *)file, data, 1));
    pthread_cleanup_pop(0);
    return NULL;
}

static void unlock(void *lock)
{
    pthread_mutex_unlock(lock);
}

static void *wait_on_condition(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    while (total >= 0) {
        pthread_cond_wait(&changed, &mutex);
    }
    pthread_cleanup_pop(1);
    return unused;
}

static void *wait_in_sleep(void *unused)
{
    sleep(1000);
    return unused;
}

static void *put_off_cancellation(void *file)
{
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    sem_post(&semaphore);
    total = read(*(int *)file, data, 99);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    pthread_testcancel();
    return NULL;
}

static bool is_cancelled(pthread_t thread)
{
    void *result = NULL;
    nanosleep(MOMENT, NULL);
    return pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
           result == PTHREAD_CANCELED;
}

static void cancellation(void)
{
    ends_t ends = new_pipe(0);
    total = 0;
    SHOW(is_cancelled(start(wait_in_read, &ends.reader)));
    SHOW(total);
    SHOW(is_cancelled(start(wait_in_sleep, NULL)));
    SHOW(is_cancelled(start(wait_on_condition, NULL)));
    SHOW_ERROR(pthread_mutex_trylock(&mutex));
    pthread_mutex_unlock(&mutex);

    pthread_t thread = start(put_off_cancellation, &ends.reader);
    NEED(sem_wait(&semaphore));
    SHOW_ERROR(pthread_cancel(thread));
    write_soon(ends.writer);
    SHOW(result_of(thread) == (intptr_t)PTHREAD_CANCELED);
    SHOW(total);
    join_other();

    SHOW(close(ends.reader)); /* The cancelled read holds it no longer. */
    SHOW(write(ends.writer, "x", 1));
}

static void *append_lines(void *number)
{
    char name[] = {(char)('a' + (intptr_t)number), '\0'};
    int common = NEED(open("common", O_WRONLY | O_CREAT | O_APPEND, 0666));
    int file = file_with(name, "");
    for (int round = 0; round < ROUNDS; round++) {
        NEED(write(common, "a line\n", 7));
        NEED(write(file, name, 1));
    }
    NEED(fsync(file));
    return (void *)size_of(file);
}

static void sharing_files(void)
{
    SHOW(run_crew(append_lines));
    SHOW_READ(contents("common"));
}

void threads(void)
{
    RUN(starting_and_ending);
    RUN(locks);
    RUN(conditions);
    RUN(semaphores_and_barriers);
    RUN(own_state);
    RUN(cancellation);
    RUN(sharing_files);
}
