/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The library for test programs. Include this first, and nothing else from lib/. */
#ifndef TEST_H
#define TEST_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <infiniband/sxrcdv.h>
#include <infiniband/verbs.h>
#include <rdma/sxrc_reason.h>

#include "cases.h"
#include "check.h"
#include "end.h"
#include "netlink.h"
#include "stream.h"
#include "system.h"
#include "wire.h"
#include "work.h"

#endif /* TEST_H */
