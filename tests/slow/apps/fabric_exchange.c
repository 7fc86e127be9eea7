// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Checked messages between all pairs of four processes, over libfabric's XRC
 * domain. The first process is on the server's host, the others on the client's.
 */
#include "../../programs/verbs/lib/test.h"

#include <stdatomic.h>

#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_tagged.h>

#define RANKS 4

static const size_t sizes[] = { 61, 20001, 310007 };
static uint8_t outgoing[512 * KIB], incoming[512 * KIB];

static struct {
	atomic_int arrivals;
	struct sockaddr_storage names[RANKS];
} *shared;

static int rank;
static struct fid_ep *endpoint;
static struct fid_av *av;
static struct fid_cq *cq;
static int completions;

static struct fi_info *find_domain(const char *role)
{
	struct fi_info *hints = must(fi_allocinfo()), *info;

	hints->caps = FI_TAGGED;
	hints->ep_attr->type = FI_EP_RDM;
	hints->domain_attr->mr_mode = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	hints->fabric_attr->prov_name = must(strdup("verbs;ofi_rxm"));
	check(asprintf(&hints->domain_attr->name, "%s-xrc", end_setting(role, "DEV")) > 0);
	ok(fi_getinfo(FI_VERSION(1, 17), end_setting(role, "ADDR"), NULL, FI_SOURCE, hints, &info));
	fi_freeinfo(hints);
	return info;
}

static void open_endpoint(const char *role)
{
	struct fi_cq_attr cq_attr = { .format = FI_CQ_FORMAT_CONTEXT };
	struct fi_av_attr av_attr = { .type = FI_AV_TABLE };
	size_t length = sizeof(shared->names[rank]);
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	struct fi_info *info;

	enter_namespace(role);
	info = find_domain(role);
	ok(fi_fabric(info->fabric_attr, &fabric, NULL));
	ok(fi_domain(fabric, info, &domain, NULL));
	ok(fi_av_open(domain, &av_attr, &av, NULL));
	ok(fi_cq_open(domain, &cq_attr, &cq, NULL));
	ok(fi_endpoint(domain, info, &endpoint, NULL));
	ok(fi_ep_bind(endpoint, &av->fid, 0));
	ok(fi_ep_bind(endpoint, &cq->fid, FI_TRANSMIT | FI_RECV));
	ok(fi_enable(endpoint));
	ok(fi_getname(&endpoint->fid, &shared->names[rank], &length));
}

/* libfabric connects and transfers only while its CQ is read. */
static void progress(void)
{
	struct fi_cq_entry entry;
	ssize_t count = fi_cq_read(cq, &entry, 1);

	if (count == -FI_EAGAIN) {
		usleep(2000);
		return;
	}
	check_eq(count, 1);
	completions++;
}

static void barrier(int number)
{
	shared->arrivals++;
	while (shared->arrivals < number * RANKS)
		progress();
}

static void exchange(int distance, size_t size)
{
	int to = (rank + distance) % RANKS, from = (rank + RANKS - distance) % RANKS;
	uint64_t sent = (size * RANKS + rank) * RANKS + to;
	uint64_t expected = (size * RANKS + from) * RANKS + rank;
	ssize_t err;

	step("rank %d receives %zu bytes from rank %d", rank, size, from);
	fill(outgoing, size, sent);
	blank(incoming, size + KIB);
	completions = 0;
	ok(fi_trecv(endpoint, incoming, size + KIB, NULL, FI_ADDR_UNSPEC, expected, 0, NULL));
	while ((err = fi_tsend(endpoint, outgoing, size, NULL, to, sent, NULL)) == -FI_EAGAIN)
		progress();
	ok(err);
	while (completions < 2)
		progress();
	verify(incoming, size, expected);
	verify_blank(incoming + size, KIB);
}

static void run_rank(void *unused __attribute__((unused)))
{
	open_endpoint(rank ? "CLIENT" : "SERVER");
	barrier(1);
	for (int i = 0; i < RANKS; i++)
		check_eq(fi_av_insert(av, &shared->names[i], 1, NULL, 0, NULL), 1);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (int distance = 1; distance < RANKS; distance++)
			exchange(distance, sizes[i]);
	}
	barrier(2);
	ok(fi_close(&endpoint->fid));
}

int main(void)
{
	pid_t children[RANKS];

	shared = shared_memory(sizeof(*shared));
	for (rank = 0; rank < RANKS; rank++)
		children[rank] = spawn(run_rank, NULL);
	for (int i = 0; i < RANKS; i++)
		join(children[i]);
	printf("%d ranks verified their messages\n", RANKS);
	return 0;
}
