/* The C library's streams, over files. */
#include "calls.h"

static void writing_and_reading(void)
{
    SHOW_POINTER(fopen("absent", "r"));
    SHOW_POINTER(fopen("text", "q"));
    FILE *file = fopen("text", "wx");
    SHOW_POINTER(fopen("text", "wx"));
    SHOW(fprintf(file, "%d apples\nsecond line\n", 12));
    SHOW(size_of(fileno(file)));
    SHOW(fflush(NULL));
    SHOW(size_of(fileno(file)));
    SHOW(freopen("text", "r", file) == file);
    char word[9] = "";
    SHOW(fscanf(file, "%8s apples ", word));
    SHOW_TEXT(word);
    SHOW(fgetc(file));
    SHOW(ungetc('S', file));
    SHOW_TEXT(fgets(data, 99, file));
    SHOW(ftell(file));
    SHOW(fgetc(file) == EOF && feof(file) && !ferror(file));
    SHOW(fputc('x', file) == EOF);
    rewind(file);
    SHOW(fgetc(file));
    SHOW(fclose(file));
}

static void appending(void)
{
    FILE *file = fopen("text", "a");
    SHOW(fputs("third\n", file) >= 0);
    SHOW(ftell(file));
    SHOW(fclose(file));
    file = fopen("text", "a+");
    SHOW(fgetc(file));
    SHOW(fseek(file, 0, SEEK_CUR));
    SHOW(fputs("fourth\n", file) >= 0);
    SHOW(ftell(file));
    SHOW(fclose(file));
}

static void over_a_descriptor(void)
{
    int number = NEED(open("text", O_RDONLY));
    NEED(lseek(number, 3, SEEK_SET));
    FILE *file = fdopen(number, "r");
    SHOW(fgetc(file));
    SHOW(ftell(file));
    SHOW(fclose(file));
    SHOW(close(number));
    SHOW(fileno(stdin) + 10 * fileno(stdout) + 100 * fileno(stderr));
}

static void unnamed(void)
{
    FILE *file = tmpfile();
    SHOW(setvbuf(file, NULL, _IONBF, 0));
    SHOW(fputs("for a while", file) >= 0);
    SHOW(size_of(fileno(file)));
    rewind(file);
    SHOW_TEXT(fgets(data, 99, file));
    SHOW(fclose(file));
}

static void random_walk(void)
{
    FILE *file = fopen("random", "w+b");
    for (int step = 0; step < 100; step++) {
        long offset = random_below(2) ? random_below(9000) : random_below(20);
        int whence = (int[]){SEEK_SET, SEEK_CUR, SEEK_END}[random_below(3)];
        int sought = fseek(file, whence == SEEK_SET ? offset : -offset, whence);
        sought += sought < 0 ? fseek(file, 0, SEEK_CUR) : 0;
        size_t bytes = random_below(2) ? random_below(6000) : random_below(9);
        bytes = random_below(2) ? fwrite(random_data(bytes), 1, bytes, file)
                                : fread(data, 1, bytes, file);
        long place = random_below(3) ? 0 : ftell(file);
        printf("%d %zu %x %ld\n", sought, bytes, digest(data, bytes), place);
    }
    SHOW(fclose(file));
}

void streams(void)
{
    RUN(writing_and_reading);
    RUN(appending);
    RUN(over_a_descriptor);
    RUN(unnamed);
    RUN(random_walk);
}

static void say_goodbye(void)
{
    printf(", and a word from atexit");
}

/* This subject must be the last. It leaves all open, for exit to write out. */
void ending(void)
{
    close(file_with("input", "a line of input"));
    SHOW(freopen("input", "r", stdin) == stdin);
    SHOW_TEXT(fgets(data, 99, stdin));
    SHOW(fputs("a stream", fopen("stream", "w")) >= 0);
    SHOW(write(creat("descriptor", 0666), "a descriptor", 12));
    SHOW(fputs("unnamed", tmpfile()) >= 0);
    file_with("removed", "It must not be found on the disk.");
    SHOW(unlink("removed"));
    SHOW(atexit(say_goodbye));
    if (freopen("output", "w", stdout) == NULL || printf("standard\noutput") < 0) {
        exit(1);
    }
}
