// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Every rank exchanges checked messages with every other, eagerly and by rendezvous. */
#include "../../programs/verbs/lib/test.h"

#include <mpi.h>

static const int sizes[] = { 0, 1, 61, 4097, 20001, 300007 };
static uint8_t outgoing[512 * KIB], incoming[512 * KIB];
static int rank, ranks;

static uint64_t seed(int from, int to, int size)
{
	return ((uint64_t)size * ranks + from) * ranks + to;
}

static void exchange(int distance, int size)
{
	int to = (rank + distance) % ranks, from = (rank + ranks - distance) % ranks;
	MPI_Status status;
	int count;

	step("rank %d receives %d bytes from rank %d", rank, size, from);
	fill(outgoing, size, seed(rank, to, size));
	blank(incoming, size + KIB);
	ok(MPI_Sendrecv(outgoing, size, MPI_BYTE, to, 0, incoming, size + KIB, MPI_BYTE, from, 0,
			MPI_COMM_WORLD, &status));
	ok(MPI_Get_count(&status, MPI_BYTE, &count));
	check_eq(count, size);
	verify(incoming, size, seed(from, rank, size));
	verify_blank(incoming + size, KIB);
}

int main(int argc, char **argv)
{
	int sum;

	ok(MPI_Init(&argc, &argv));
	ok(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
	ok(MPI_Comm_size(MPI_COMM_WORLD, &ranks));

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (int distance = 1; distance < ranks; distance++)
			exchange(distance, sizes[i]);
	}
	ok(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
	check_eq(sum, ranks * (ranks - 1) / 2);

	if (!rank)
		printf("%d ranks verified their messages\n", ranks);
	return MPI_Finalize();
}
