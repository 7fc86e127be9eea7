// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the device says of itself, read as other programs read it. */
#include "lib/test.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <rdma/sxrc-abi.h>

/* By the bit that stands for them in active_speed and active_width. */
static const uint32_t lane_mbps[] = { 2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000 };
static const uint32_t lanes[] = { 1, 4, 8, 12, 2 };

static const char *sysfs(const char *file)
{
	return read_text("/sys/class/infiniband/%s/%s", end_setting("SERVER", "DEV"), file);
}

static void expect_file(const char *file, const char *line)
{
	const char *text = sysfs(file);

	if (strcspn(text, "\n") != strlen(line) || strncmp(text, line, strlen(line)))
		fail("%s holds '%s', not '%s'", file, text, line);
}

static void identity(void)
{
	struct ibv_device_attr attr;
	struct end end;

	end_open(&end, "SERVER");
	ok(ibv_query_device(end.context, &attr));
	check_eq(atoi(attr.fw_ver), SXRC_ABI_VERSION);
	expect_file("fw_ver", attr.fw_ver);
	expect_file("board_id", "sxrc");
	expect_file("hca_type", "sxrc");
	expect_file("hw_rev", "0");
	check_eq(attr.node_guid, ibv_get_device_guid(end.context->device));
	check_eq(attr.sys_image_guid, attr.node_guid);
}

/* UCX compares for equality. */
static void atomics(void)
{
	struct ibv_device_attr attr;
	struct end end;

	end_open(&end, "SERVER");
	ok(ibv_query_device(end.context, &attr));
	check_eq(attr.atomic_cap, IBV_ATOMIC_HCA);
}

static void raw_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	struct end end;
	uint64_t before;

	end_open(&end, "SERVER");
	before = now_ms();
	ok(ibv_query_rt_values_ex(end.context, &values));
	check_eq(values.raw_clock.tv_sec, 0);
	check(before <= values.raw_clock.tv_nsec / 1000000ULL);
	check(now_ms() >= values.raw_clock.tv_nsec / 1000000ULL);
}

/* The interface is a tap, which takes any speed. */
static void expect_rate(const struct end *end, uint32_t mbps, uint32_t reported)
{
	struct ethtool_cmd settings = { .cmd = ETHTOOL_SSET, .duplex = DUPLEX_FULL };
	struct ifreq request = { .ifr_data = (void *)&settings };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct ibv_port_attr port;
	int speed, width;

	step("%u Mbit/s", mbps);
	ethtool_cmd_speed_set(&settings, mbps);
	snprintf(request.ifr_name, IFNAMSIZ, "%s", end_setting("SERVER", "IF"));
	ok(ioctl(fd, SIOCETHTOOL, &request));
	close(fd);

	port = port_of(end);
	speed = ffs(port.active_speed) - 1;
	width = ffs(port.active_width) - 1;
	check(speed >= 0 && width >= 0 && width < (int)ARRAY_SIZE(lanes));
	check_eq(lane_mbps[speed] * lanes[width], reported);
	check_eq(atof(sysfs("ports/1/rate")) * 1000, reported);
}

static void speeds(void)
{
	struct end end;

	end_open(&end, "SERVER");
	for (size_t i = 0; i < ARRAY_SIZE(lane_mbps); i++)
		for (size_t j = 0; j < ARRAY_SIZE(lanes); j++)
			expect_rate(&end, lane_mbps[i] * lanes[j], lane_mbps[i] * lanes[j]);

	expect_rate(&end, 75000, 60000);
	expect_rate(&end, 1600000, 1200000);
	expect_rate(&end, 1000, 2500);
	expect_rate(&end, SPEED_UNKNOWN, 2500);
}

static const struct test_case cases[] = {
	CASE(identity, 0),
	CASE(atomics, 0),
	CASE(raw_clock, 0),
	CASE(speeds, 0),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
