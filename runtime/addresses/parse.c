/* From the text of an `address_file` to addresses that a host can have. */
#include "runtime/addresses/kept.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/app.h"
#include "runtime/net/address_text.h"

#define DEFAULT_PREFIX_BITS 24 /* as in a system file */

static bool parse_ip(const char *text, size_t bytes, uint8_t address[4])
{
    char alone[sizeof("255.255.255.255")] = "";
    ip_addr_t parsed;
    if (bytes >= sizeof(alone) || !net_parse_ip(memcpy(alone, text, bytes), &parsed) ||
        !IP_IS_V4_VAL(parsed)) {
        return false;
    }
    memcpy(address, &ip_2_ip4(&parsed)->addr, 4);
    return true;
}

static uint32_t number_of(const uint8_t address[4])
{
    return (uint32_t)address[0] << 24 | address[1] << 16 | address[2] << 8 | address[3];
}

static bool is_unicast(const uint8_t address[4])
{
    return address[0] != 0 && address[0] != 127 && address[0] < 224;
}

static bool is_host(const uint8_t address[4], uint32_t mask)
{
    uint32_t host = number_of(address) & ~mask;
    return is_unicast(address) && host != 0 && host != ~mask;
}

/* 0 if `text` is neither empty nor a slash and a number from 1 to 30. */
static uint32_t parse_mask(const char *text)
{
    unsigned bits = *text == '\0' ? DEFAULT_PREFIX_BITS : 0;
    for (text += *text == '/'; *text >= '0' && *text <= '9' && bits < 32; text++) {
        bits = 10 * bits + (*text - '0');
    }
    return *text == '\0' && bits >= 1 && bits <= 30 ? UINT32_MAX << (32 - bits) : 0;
}

static const char *parse_fixed(const char *ip, const char *gateway, const char *dns,
                               net_addresses_t *fixed)
{
    size_t bytes = strcspn(ip, "/");
    uint32_t mask = parse_mask(ip + bytes);
    if (mask == 0 || !parse_ip(ip, bytes, fixed->address) || !is_host(fixed->address, mask)) {
        return "ip must be \"dhcp\", or a host's address with its prefix, such as \"10.0.2.50/24\"";
    }
    for (size_t index = 0; index < 4; index++) {
        fixed->netmask[index] = (uint8_t)(mask >> (24 - 8 * index));
    }
    if (gateway != NULL) {
        bool is_valid = parse_ip(gateway, strlen(gateway), fixed->gateway);
        uint32_t difference = number_of(fixed->gateway) ^ number_of(fixed->address);
        if (!is_valid || !is_host(fixed->gateway, mask) || difference == 0 || (difference & mask)) {
            return "gateway must be the address of another host in the network of ip";
        }
    }
    if (dns != NULL && (!parse_ip(dns, strlen(dns), fixed->dns) || !is_unicast(fixed->dns))) {
        return "dns must be a host's IPv4 address";
    }
    return NULL;
}

static const char *parse_table(const char *start, const char *end, size_t count,
                               address_choice_t *choice)
{
    const char *ip = settings_find(start, end, "ip");
    const char *gateway = settings_find(start, end, "gateway");
    const char *dns = settings_find(start, end, "dns");
    *choice = (address_choice_t){.is_set = count > 0};
    if (count == 0) {
        return NULL;
    }
    if (ip == NULL || count != 1U + (gateway != NULL) + (dns != NULL)) {
        return "an interface has the key ip, and may have only gateway and dns beside it";
    }
    if (strcmp(ip, "dhcp") == 0) {
        return count > 1 ? "DHCP sets the gateway and dns; remove them, or give a fixed ip" : NULL;
    }
    return parse_fixed(ip, gateway, dns, &choice->addresses);
}

/* NULL if the app may not set that one's addresses. */
static address_choice_t *choice_for(const char *table, address_plan_t *plan)
{
    const address_file_config_t *config = app_part("address_file");
    PD_REQUIRE(config != NULL);
    for (size_t index = 0; index < ADDRESS_FOLLOWERS_MAX; index++) {
        if (strcmp(config->followers[index].table, table) == 0) {
            return &plan->followers[index];
        }
    }
    plan->exceeds_grant = true;
    return NULL;
}

static const char *parse_tables(const char *at, const char *end, address_plan_t *plan)
{
    for (address_choice_t *choice = &plan->own;; at += strlen(at) + 1) {
        const char *start = at;
        size_t count = 0;
        for (; at < end && *at != SETTINGS_TABLE_MARK; at += strlen(at) + 1) {
            count++;
        }
        const char *fault = choice != NULL ? parse_table(start, at, count, choice) : NULL;
        if (fault != NULL || at == end) {
            return fault;
        }
        choice = choice_for(at + 1, plan);
    }
}

/* Each has a MAC address of its own, so two could not share an IP address. */
static bool has_clash(const address_plan_t *plan)
{
    for (size_t index = 0; index < ADDRESS_FOLLOWERS_MAX; index++) {
        uint32_t address = number_of(plan->followers[index].addresses.address);
        bool is_taken = address == number_of(addresses_chosen(&plan->own).address);
        for (size_t other = 0; other < index; other++) {
            is_taken |= address == number_of(plan->followers[other].addresses.address);
        }
        if (address != 0 && is_taken) {
            return true;
        }
    }
    return false;
}

int addresses_parse(const char *text, size_t bytes, address_plan_t *plan, settings_fault_t *fault)
{
    *plan = (address_plan_t){0};
    char *entries = malloc(bytes + 1);
    if (entries == NULL) {
        return -ENOMEM;
    }
    ssize_t entries_bytes = settings_parse(text, bytes, true, entries, fault);
    if (entries_bytes >= 0) {
        *fault = (settings_fault_t){.what = parse_tables(entries, entries + entries_bytes, plan)};
    }
    if (fault->what == NULL && has_clash(plan)) {
        fault->what = "two interfaces would have the same ip; give each its own";
    }
    free(entries);
    return fault->what == NULL ? 0 : -EINVAL;
}
