/* The block queue and the partition reader, as a library that Python can call. */
#include "services/block/partitions.h"

#define CAPACITY 4

static union {
    struct block_request_ring ring;
    uint8_t bytes[16 + 32 * CAPACITY];
} requests;
static const block_connection_t queues = {.requests = &requests.ring, .capacity = CAPACITY};

void reset(uint32_t index)
{
    requests.ring.head = requests.ring.tail = index;
}

int put(uint32_t id)
{
    return block_put_request(&queues, (block_request_t){.id = id});
}

/* The id, or -1. */
int take(void)
{
    block_request_t request;
    return block_take_request(&queues, &request) ? (int)request.id : -1;
}

/* Fills `extent` with the first sector and the count; false if there is no such grant. */
int partition(const uint8_t *start, uint32_t disk_sectors, unsigned number, uint64_t extent[2])
{
    static table_t table;
    partition_t found = {0};
    read_table(&table, start, disk_sectors);
    block_problem_t problem = find_partition(&table, number, disk_sectors, &found);
    extent[0] = found.first;
    extent[1] = found.sectors;
    return problem == BLOCK_GRANTED;
}
