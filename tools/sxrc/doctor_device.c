// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A device's port, addresses, GIDs and adapter. It reads sysfs, so it needs no provider. */
#include <arpa/inet.h>
#include <err.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>

#include "doctor.h"
#include "event.h"
#include "wire/ip.h"

#define MAX_GIDS 256
#define MLX5_CARDS "/sys/bus/pci/drivers/mlx5_core/"

struct patient {
	const char *name, *netdev;
	struct in6_addr gids[MAX_GIDS];	/* zero where unused */
	struct ifaddrs *addresses;
	char fix[256];
};

static __printf(2, 3) const char *fix(struct patient *patient, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(patient->fix, sizeof(patient->fix), format, args);
	va_end(args);
	return patient->fix;
}

static void read_gids(struct patient *patient)
{
	for (int i = 0; i < MAX_GIDS; i++) {
		char path[160], text[INET6_ADDRSTRLEN];
		FILE *file;

		snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/1/gids/%d",
			 patient->name, i);
		file = fopen(path, "r");
		if (!file)
			return;
		if (fscanf(file, "%45s", text) == 1)
			inet_pton(AF_INET6, text, &patient->gids[i]);
		fclose(file);
	}
}

static int gid_index(const struct patient *patient, const struct in6_addr *gid)
{
	for (int i = 0; i < MAX_GIDS; i++)
		if (IN6_ARE_ADDR_EQUAL(gid, &patient->gids[i]))
			return i;
	return -1;
}

/* Whether @entry is an IP address of the device's interface, and if so its GID. */
static bool as_gid(const struct patient *patient, const struct ifaddrs *entry, struct in6_addr *gid)
{
	size_t length = strcspn(entry->ifa_name, ":");

	if (!entry->ifa_addr || strlen(patient->netdev) != length ||
	    strncmp(entry->ifa_name, patient->netdev, length))
		return false;

	if (entry->ifa_addr->sa_family == AF_INET6) {
		*gid = ((struct sockaddr_in6 *)entry->ifa_addr)->sin6_addr;
		return true;
	}
	if (entry->ifa_addr->sa_family != AF_INET)
		return false;
	*gid = (struct in6_addr) { .s6_addr = { [10] = 0xff, [11] = 0xff } };
	memcpy(gid->s6_addr + 12, &((struct sockaddr_in *)entry->ifa_addr)->sin_addr, 4);
	return true;
}

/* Returns whether the port is active. */
static bool check_port(struct patient *patient, enum sxrc_port_status status)
{
	if (status == SXRC_PORT_FORCED_DOWN)
		report("device", BROKEN, fix(patient, "sudo sxrc inject %s port-up", patient->name),
		       "the port of %s was forced down", patient->name);
	else if (status != SXRC_PORT_ACTIVE)
		report("device", BROKEN,
		       fix(patient, "sudo ip link set %s up, and connect it", patient->netdev),
		       "the port of %s is down: %s is down or has no carrier",
		       patient->name, patient->netdev);
	else
		report("device", HEALTHY, NULL, "%s is active on %s", patient->name, patient->netdev);
	return status == SXRC_PORT_ACTIVE;
}

/* Finds the address that programs should use: the first that is not link-local, if any. */
static bool check_addresses(struct patient *patient, struct in6_addr *best)
{
	char text[INET6_ADDRSTRLEN];
	struct in6_addr gid;
	bool found = false;

	for (const struct ifaddrs *entry = patient->addresses; entry; entry = entry->ifa_next) {
		if (as_gid(patient, entry, &gid) && (!found || IN6_IS_ADDR_LINKLOCAL(best))) {
			*best = gid;
			found = true;
		}
	}

	fix(patient, "sudo ip address add ADDRESS/LENGTH dev %s", patient->netdev);
	if (!found)
		report("address", BROKEN, patient->fix, "%s has no IP address", patient->netdev);
	else if (IN6_IS_ADDR_LINKLOCAL(best))
		report("address", DOUBTFUL, patient->fix, "%s has only a link-local address",
		       patient->netdev);
	else
		report("address", HEALTHY, NULL, "%s has %s", patient->netdev,
		       gid_text(best->s6_addr, text));
	return found;
}

static void check_gids(struct patient *patient, const struct in6_addr *best)
{
	int index = gid_index(patient, best);
	char text[INET6_ADDRSTRLEN];
	bool first_works = false;
	struct in6_addr gid;

	for (const struct ifaddrs *entry = patient->addresses; entry; entry = entry->ifa_next) {
		if (!as_gid(patient, entry, &gid))
			continue;
		if (gid_index(patient, &gid) < 0) {
			report("gid", BROKEN,
			       fix(patient, "keep fewer than %d addresses on %s and on what is stacked on it, then add this one again",
				   MAX_GIDS, patient->netdev),
			       "%s is not among the GIDs of %s", gid_text(gid.s6_addr, text),
			       patient->name);
			return;
		}
		first_works |= !gid_index(patient, &gid);
	}

	if (first_works)
		report("gid", HEALTHY, NULL, "index %d of %s is %s", index, patient->name,
		       gid_text(best->s6_addr, text));
	else
		report("gid", DOUBTFUL,
		       fix(patient, "give programs GID index %d, as with -g %d or -x %d",
			   index, index, index),
		       "index 0 of %s, which many programs use, is not an address of %s",
		       patient->name, patient->netdev);
}

static bool names_netdev(const struct patient *patient, const char *path)
{
	FILE *file = fopen(path, "r");
	char name[IF_NAMESIZE];
	bool same;

	if (!file)
		return false;
	same = fscanf(file, "%15s", name) == 1 && !strcmp(name, patient->netdev);
	fclose(file);
	return same;
}

/*
 * An mlx5 card has GIDs only while its RoCE is enabled. They name its interface
 * and all that is stacked on that, such as VLANs and bonds.
 */
static void check_adapter(struct patient *patient)
{
	char card[32];
	glob_t gids = {};

	glob(MLX5_CARDS "*/infiniband/*/ports/*/gid_attrs/ndevs/*", 0, NULL, &gids);
	for (size_t i = 0; i < gids.gl_pathc; i++) {
		if (!names_netdev(patient, gids.gl_pathv[i]) ||
		    sscanf(gids.gl_pathv[i], MLX5_CARDS "%31[^/]", card) != 1)
			continue;
		report("adapter", DOUBTFUL,
		       fix(patient, "sudo devlink dev param set pci/%s name enable_roce value false cmode driverinit && sudo devlink dev reload pci/%s",
			   card, card),
		       "the mlx5 card under %s has RoCE enabled, so it keeps what arrives for UDP port %d from %s",
		       patient->netdev, SXRC_UDP_PORT, patient->name);
		break;
	}
	globfree(&gids);
}

void check_device(const struct reply *device, void *unused)
{
	struct patient patient = {
		.name = reply_string(device, SXRC_A_DEVICE),
		.netdev = reply_string(device, SXRC_A_NETDEV),
	};
	struct in6_addr best;
	bool active;

	(void)unused;
	if (getifaddrs(&patient.addresses))
		err(EXIT_FAILURE, "cannot list addresses");
	read_gids(&patient);

	active = check_port(&patient, reply_u32(device, SXRC_A_PORT));
	if (check_addresses(&patient, &best) && active)
		check_gids(&patient, &best);
	check_adapter(&patient);
	freeifaddrs(patient.addresses);
}
