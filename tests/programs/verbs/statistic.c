// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Counters as the rdma tool and sysfs show them. Both ends use one device. */
#include "lib/test.h"

#define WRITES "rx_write_requests"

static const char *device(void)
{
	return end_setting("SERVER", "DEV");
}

static bool lists(char *numbers, uint32_t qpn)
{
	while (*numbers == '<' || *numbers == ',')
		if (strtoul(numbers + 1, &numbers, 10) == qpn)
			return true;
	return false;
}

/* Each entry ends in a list of QPs. The tool's own filter hides shared counters. */
static const char *show_counter_of(const struct end *end)
{
	char *text = strdup(shell("rdma statistic qp show link %s/1", device()));

	for (char *entry = strtok(text, ">"); entry; entry = strtok(NULL, ">"))
		if (strchr(entry, '<') && lists(strchr(entry, '<'), end->qp->qp_num))
			return entry;
	fail("QP %u is not bound", end->qp->qp_num);
}

static uint32_t counter_of(const struct end *end)
{
	return number_after(show_counter_of(end), "cntn");
}

static void set_auto(const char *mode)
{
	shell("rdma statistic qp set link %s/1 auto %s", device(), mode);
}

static uint32_t bind_new(const struct end *end)
{
	shell("rdma statistic qp bind link %s/1 lqpn %u", device(), end->qp->qp_num);
	return counter_of(end);
}

static void release(const struct end *end, uint32_t number)
{
	shell("rdma statistic qp unbind link %s/1 cntn %u lqpn %u", device(), number,
	      end->qp->qp_num);
}

static void write_times(struct pair *p, int count)
{
	while (count--)
		transfer(p, IBV_WR_RDMA_WRITE_WITH_IMM, 4);
}

static void auto_by_type(void)
{
	uint64_t before = counter("SERVER", WRITES);
	struct pair first, second, uc;
	const char *shown;

	set_auto("type on");
	pair_open(&first);
	pair_open(&second);
	options.type = IBV_QPT_UC;
	pair_open(&uc);
	write_times(&first, 2);
	write_times(&second, 3);
	write_times(&uc, 7);

	shown = show_counter_of(&second.client);
	check(strstr(shown, "qp-type RC"));
	check_eq(number_after(shown, WRITES), 5);
	check_eq(number_after(shown, "tx_packets"), 10);
	check_eq(number_after(show_counter_of(&uc.server), WRITES), 7);
	pair_close(&first);
	check_eq(number_after(show_counter_of(&second.server), WRITES), 5);
	pair_close(&second);
	pair_close(&uc);
	check_eq(counter("SERVER", WRITES) - before, 12);
	set_auto("off");
}

static void count_own_writes(void *count)
{
	const char *shown;
	struct pair p;

	pair_open(&p);
	write_times(&p, (uintptr_t)count);
	shown = show_counter_of(&p.server);
	check_eq(number_after(shown, "pid"), getpid());
	check_eq(number_after(shown, WRITES), (uintptr_t)count);
	pair_close(&p);
}

static void auto_by_pid(void)
{
	struct pair p;

	set_auto("pid on");
	pair_open(&p);
	write_times(&p, 2);
	join(spawn(count_own_writes, (void *)3));
	check_eq(number_after(show_counter_of(&p.server), WRITES), 2);
	pair_close(&p);
	set_auto("off");
}

/* A counter has only what happened while a QP was bound. The port has it all. */
static void manual(void)
{
	uint64_t before = counter("SERVER", WRITES);
	struct pair first, second;
	uint32_t number;

	pair_open(&first);
	pair_open(&second);
	write_times(&first, 1);
	number = bind_new(&first.server);
	write_times(&first, 2);
	write_times(&second, 4);
	shell("rdma statistic qp bind link %s/1 lqpn %u cntn %u", device(),
	      second.server.qp->qp_num, number);
	write_times(&second, 8);
	release(&first.server, number);
	write_times(&first, 16);
	check_eq(number_after(show_counter_of(&second.server), WRITES), 2 + 8);
	check_eq(counter("SERVER", WRITES) - before, 31);
	pair_close(&second);
	check_eq(counter("SERVER", WRITES) - before, 31);
	check_eq(*shell("rdma statistic qp show link %s/1", device()), 0);
	pair_close(&first);
}

struct writer {
	struct pair pair;
	atomic_ulong done;
	atomic_bool stop;
};

static void *keep_writing(void *argument)
{
	struct writer *writer = argument;

	while (!writer->stop) {
		write_times(&writer->pair, 1);
		writer->done++;
	}
	return NULL;
}

/* The total lies between what was done before it was read and after. */
static void check_total(struct writer *writer, uint64_t others, uint64_t *last)
{
	uint64_t least = writer->done, total = counter("SERVER", WRITES);

	check(total >= *last);
	check(total >= others + least);
	check(total <= others + writer->done + 1);
	*last = total;
}

static void totals_under_traffic(void)
{
	uint64_t others = counter("SERVER", WRITES), last = 0;
	static struct writer writer;
	pthread_t thread;

	pair_open(&writer.pair);
	ok(pthread_create(&thread, NULL, keep_writing, &writer));
	for (int round = 0; round < 3; round++) {
		uint32_t number = bind_new(&writer.pair.server);
		struct pair brief;

		check_total(&writer, others, &last);
		pair_open(&brief);
		shell("rdma statistic qp bind link %s/1 lqpn %u cntn %u", device(),
		      brief.server.qp->qp_num, number);
		write_times(&brief, 5);
		others += 5;
		release(&writer.pair.server, number);
		check_total(&writer, others, &last);
		pair_close(&brief);
		check_total(&writer, others, &last);
	}
	writer.stop = true;
	ok(pthread_join(thread, NULL));
	pair_close(&writer.pair);
	check(writer.done > 0);
	check_eq(number_after(shell("rdma statistic show link %s/1", device()), WRITES),
		 others + writer.done);
}

static const char *show_qp(const struct end *end)
{
	return shell("rdma -dd resource show qp link %s/1 lqpn %u", device(), end->qp->qp_num);
}

/* A QP's own counts need no binding, which the core never gives a target. */
static void own_counts(void)
{
	struct pair p, other;
	const char *shown;

	pair_open(&p);
	pair_open(&other);
	write_times(&other, 1);
	write_times(&p, 3);
	shown = show_qp(&p.server);
	check_eq(number_after(shown, "drv_" WRITES), 3);
	check_eq(number_after(shown, "drv_rx_bytes"), is_xrc() ? 3 * 44 : 3 * 40);
	check_eq(number_after(shown, "drv_expected_psn"), options.psn + 3);
	check_eq(number_after(show_qp(&p.client), "drv_tx_packets"), 3);
}

static uint64_t standard(const char *name)
{
	return strtoull(read_text("/sys/class/infiniband/%s/ports/1/counters/%s", device(), name),
			NULL, 10);
}

static int open_total(const char *file)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/1/%s", device(), file);
	return open(path, O_RDONLY);
}

static uint64_t read_again(int fd)
{
	char text[32] = "";

	check(pread(fd, text, sizeof(text) - 1, 0) > 0);
	return strtoull(text, NULL, 10);
}

static void *keep_reconnecting(void *argument)
{
	struct writer *writer = argument;
	struct pair *p = &writer->pair;

	for (unsigned long round = 0; round < 200 * setting("ROUNDS", 1); round++) {
		end_add_qp(&p->client, options.type);
		end_add_qp(&p->server, options.type);
		pair_connect(p);
		for (int i = 0; i < 2; i++, writer->done++)
			write_times(p, 1);
		ok(ibv_destroy_qp(p->client.qp));
		ok(ibv_destroy_qp(p->server.qp));
	}
	writer->stop = true;
	return NULL;
}

/*
 * Each round makes a counter and releases it, while the totals are read. The core
 * may add a counter twice as it goes, but the standard counters are the driver's.
 */
static void totals_while_counters_go(void)
{
	int writes = open_total("hw_counters/" WRITES), packets = open_total("counters/port_rcv_packets");
	uint64_t others = counter("SERVER", WRITES), before = read_again(packets);
	uint64_t last = before, reads = 0, excesses = 0;
	static struct writer writer;
	pthread_t thread;

	set_auto("type on");
	end_open(&writer.pair.client, "CLIENT");
	end_open(&writer.pair.server, "SERVER");
	ok(pthread_create(&thread, NULL, keep_reconnecting, &writer));
	for (; !writer.stop; reads++) {
		uint64_t least = others + writer.done, total = read_again(writes);
		uint64_t received = read_again(packets);

		check(total >= least);
		excesses += total > others + writer.done + 1;
		check(received >= last && received <= before + 2 * (writer.done + 1));
		last = received;
	}
	ok(pthread_join(thread, NULL));
	printf("%ju of the core's %ju totals were too high\n", excesses, reads);
	check_eq(counter("SERVER", WRITES), others + writer.done);
	check_eq(read_again(packets), before + 2 * writer.done);
	set_auto("off");
}

/* The data counters are in units of four bytes. */
static void standard_counters(void)
{
	struct pair p;

	pair_open(&p);
	transfer(&p, IBV_WR_RDMA_READ, 100000);
	settle();
	check(standard("port_xmit_data") > 25000);
	check_eq(standard("port_xmit_data"), counter("SERVER", "tx_bytes") / 4);
	check_eq(standard("port_rcv_data"), counter("SERVER", "rx_bytes") / 4);
	check_eq(standard("port_xmit_packets"), counter("SERVER", "tx_packets"));
	check_eq(standard("port_rcv_packets"), counter("SERVER", "rx_packets"));
	check_eq(strtoull(read_text("/sys/class/infiniband/%s/ports/1/hw_counters/tx_bytes",
				    device()), NULL, 10), counter("SERVER", "tx_bytes"));
	check_eq(standard("port_rcv_errors"), 0);
	check_eq(standard("port_xmit_discards"), 0);
}

static const struct test_case cases[] = {
	CASE(auto_by_type, RC),
	CASE(auto_by_pid, RC),
	CASE(manual, RC | XRC),
	CASE(totals_under_traffic, XRC),
	CASE(totals_while_counters_go, RC),
	CASE(own_counts, RC | XRC),
	CASE(standard_counters, RC),
};

int main(int argc, char **argv)
{
	return run_cases(cases, ARRAY_SIZE(cases), argc, argv);
}
