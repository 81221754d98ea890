/* Prints one line from each kind of memory that an ELF file has, and from its surroundings. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *words[] = {"relocated", "constant"};
volatile int variable = 40;
char zeroed[3 << 20];
_Thread_local int per_thread = 7;

#ifdef WITH_LIBRARIES
int doubled(int number);

static int through_libraries(int number)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    int (*tripled)(int) = plugin != NULL ? (int (*)(int))dlsym(plugin, "tripled") : NULL;
    return tripled != NULL ? tripled(doubled(number)) : -1;
}
#else
static int through_libraries(int number)
{
    return 6 * number;
}
#endif

__attribute__((constructor)) static void before_main(void)
{
    variable += 2;
}

__attribute__((noinline)) void write_to_a_constant(void)
{
    *(volatile char *)words[1] = 'C';
}

int main(int count, char **arguments)
{
    if (strcmp(arguments[count - 1], "fault") == 0) {
        write_to_a_constant();
    }
    char setting[16] = "";
    FILE *file = fopen("/etc/tool.conf", "r");
    if (file == NULL) {
        return 1;
    }
    fgets(setting, sizeof(setting), file);
    fclose(file);
    printf("%s|%s|%s|%s|%s|%d|%d|%d|%d\n", arguments[0], arguments[1], getenv("WORD"), setting,
           words[0], variable, zeroed[sizeof(zeroed) - 1], ++per_thread, through_libraries(5));
    return 0;
}
