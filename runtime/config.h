#pragma once

#include "lib/channel_config.h"
#include "lib/config.h"
#include "runtime/peripherals_config.h"

/* In the place of a channel that the app was not granted. */
#define APP_NO_CHANNEL 255

#define APP_DISKS_MAX 4
#define APP_RAM_DISK 4 /* follows the real ones */
#define APP_SERVERS_MAX 4
#define APP_CHANNELS_MAX 16
#define APP_PARTS_MAX 16
#define APP_PART_NAME_BYTES 24
#define APP_BOARD_DEVICES_BYTES 256

typedef enum {
    APP_FORMAT_NONE,
    APP_FORMAT_FAT,
    APP_FORMAT_EXFAT,
    APP_FORMAT_LITTLEFS,
} app_format_t;

typedef struct {
    char path[64]; /* empty for none */
    bool read_only;
    bool required;
} app_mount_t;

typedef struct {
    block_connection_t connection; /* all NULL for the disk in RAM */
    region_t data;                 /* its cache, or that disk itself; empty if there is no disk */
    app_mount_t mount;
    app_format_t format_if_blank;
} app_disk_config_t;

typedef struct {
    char url[512];
    uint32_t timeout_ms;
    app_mount_t mount;
} app_nfs_config_t;

typedef struct {
    file_connection_t server;
    app_mount_t mount;
} app_shared_config_t;

typedef struct {
    bool granted;
    bool wait; /* for an address, before boot.py */
    uint8_t mac[6];
    uint8_t address[4]; /* all zeros for DHCP */
    uint8_t netmask[4];
    uint8_t gateway[4];
    uint8_t dns[4];
    char hostname[64];
    region_t memory;
    net_connection_t rx;
    net_connection_t tx;
    region_t rx_buffers;
    region_t tx_buffers;
    struct net_status *driver_status;
    struct net_status *rx_virt_status;
    struct net_status *copier_status;
    struct net_status *tx_virt_status;
} app_net_config_t;

/* Shared with the host tool under `--watch`. A bundle's number is 0 for the image's own. */
typedef struct {
    uint8_t offered;        /* by the host: 0, or a slot, from 1 */
    uint8_t taken_plus_one; /* by the app; 0 until it has started */
} live_mailbox_t;

typedef struct {
    live_mailbox_t *mailbox; /* NULL unless the app is watched */
    region_t slots[2];
} app_live_config_t;

/* A structure that a class of device declares for itself: see app_part(). */
typedef struct {
    char name[APP_PART_NAME_BYTES];
    const void *config; /* read-only; NULL in an unused entry */
} app_part_t;

typedef struct {
    char name[64];
    char board[64];
    char kernel[16];
    uint8_t unique_id[6];
    char script[256]; /* run in place of boot.py and main.py, unless empty */
    char folder[8];   /* the current one, at the start */
    bool repl;        /* when the program ends; otherwise the PD exits */
    bool crlf;        /* print "\r\n" for "\n", as a terminal needs */
    region_t stack;
    region_t heap;
    region_t c_heap;
    region_t bundle;
    app_live_config_t live;
    app_disk_config_t disks[APP_DISKS_MAX + 1];
    app_nfs_config_t nfs[APP_SERVERS_MAX];
    app_shared_config_t shared[APP_SERVERS_MAX];
    region_t roots;            /* DER certificates, end to end; empty unless granted */
    serial_queue_t console_rx; /* with no ring if the app may not read the console */
    serial_queue_t console_tx;
    uint8_t timer;
    uint8_t updater;          /* the channel to it; 0 if the app is not updated */
    uint64_t waking_channels; /* a bit for each whose news leaves no mark for a poll to find */
    uint64_t attach_channels; /* a bit for each service that takes PD_ATTACH */
    bool may_observe;         /* the other PDs, through the supervisor */
    channel_end_t channels[APP_CHANNELS_MAX]; /* the name of an unused one is empty */
    app_peripherals_config_t peripherals;
    app_net_config_t net;
    app_part_t parts[APP_PARTS_MAX];
    char board_devices[APP_BOARD_DEVICES_BYTES]; /* their names, with spaces between */
} app_config_t;
