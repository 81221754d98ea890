/* What is built of mbedTLS for the updater. */
#pragma once

#define MBEDTLS_SHA256_C
