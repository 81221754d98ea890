/* The environment gives a SEED, an empty FOLDER, and the SUBJECTS to run. */
#include "calls.h"

#define SUBJECT(name) {#name, name}

static const struct {
    const char *name;
    void (*run)(void);
} subjects[] = {
    SUBJECT(clocks),       SUBJECT(descriptors), SUBJECT(devices),   SUBJECT(ending),
    SUBJECT(epoll),        SUBJECT(event_files), SUBJECT(file_maps), SUBJECT(files),
    SUBJECT(folders),      SUBJECT(ipv4),        SUBJECT(ipv6),      SUBJECT(memory),
    SUBJECT(paths),        SUBJECT(pipes),       SUBJECT(polling),   SUBJECT(process),
    SUBJECT(random_calls), SUBJECT(signals),     SUBJECT(streams),   SUBJECT(threads),
};

/* Each subject has a folder of its own, and leaves its files there for other tools to read. */
static void run(const char *folder, const char *name)
{
    for (size_t index = 0; index < COUNT(subjects); index++) {
        if (strcmp(subjects[index].name, name) == 0) {
            printf("== %s\n", name);
            NEED(chdir(folder));
            NEED(mkdir(name, 0777));
            NEED(chdir(name));
            subjects[index].run();
            return;
        }
    }
    printf("there is no subject %s\n", name);
    exit(1);
}

int main(void)
{
    const char *seed = getenv("SEED");
    const char *folder = getenv("FOLDER");
    char *names = getenv("SUBJECTS");
    if (seed == NULL || folder == NULL || names == NULL) {
        puts("SEED, FOLDER and SUBJECTS must be set");
        return 1;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);

    /* These are inherited. */
    sigset_t none;
    sigemptyset(&none);
    NEED(sigprocmask(SIG_SETMASK, &none, NULL));
    handle(SIGPIPE, SIG_IGN, 0);
    umask(0);

    random_state = strtoull(seed, NULL, 10);
    for (const char *name; (name = strsep(&names, " ")) != NULL;) {
        run(folder, name);
    }
    return 0;
}
