// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "netlink.h"
#include "sources.h"

/* As a shell has them. */
#define EXIT_SIGNALLED	128

struct session {
	event_fn fn;
	void *context;
	pid_t child;		/* while it runs */
	int status;
	bool stopping;
	bool ended;
	u64 lost;
};

static void read_packet(struct event *event, const struct reply *reply)
{
	bool sent = event->kind == SXRC_EVENT_SEND;
	struct sxrc_packet *p = &event->packet;
	u8 headers[SXRC_MAX_HEADER_SIZE + SXRC_TRACE_MAD_SIZE];

	reply_bytes(reply, SXRC_A_LOCAL_GID, sent ? event->from.gid : event->to.gid, SXRC_GID_SIZE);
	reply_bytes(reply, SXRC_A_REMOTE_GID, sent ? event->to.gid : event->from.gid, SXRC_GID_SIZE);
	reply_bytes(reply, SXRC_A_HEADERS, headers, sizeof(headers));
	if (sxrc_packet_parse(p, headers, event->length)) {
		event->flaw = "this tool is older than the module";
		return;
	}
	event->from.qpn = sent ? event->qpn : p->src_qpn ?: reply_u32(reply, SXRC_A_PEER_QPN);
	event->to.qpn = sent ? p->dest_qpn : event->qpn;
	cm_parse(&event->cm, p, headers + sxrc_packet_info(p)->header_size, SXRC_TRACE_MAD_SIZE);
}

static void on_event(const struct reply *reply, void *context)
{
	struct session *session = context;
	struct event event = {
		.kind = reply_u32(reply, SXRC_A_EVENT),
		.time = reply_u64(reply, SXRC_A_TIME),
		.qpn = reply_u32(reply, SXRC_A_QPN),
		.qp_type = reply_u32(reply, SXRC_A_QP_TYPE),
		.wr_id = reply_u64(reply, SXRC_A_WR_ID),
		.count = reply_u64(reply, SXRC_A_COUNT),
		.address = reply_u64(reply, SXRC_A_ADDRESS),
		.key = reply_u32(reply, SXRC_A_KEY),
		.opcode = reply_u32(reply, SXRC_A_OPCODE),
		.length = reply_u32(reply, SXRC_A_LENGTH),
		.status = reply_u32(reply, SXRC_A_STATUS),
		.srqn = reply_u32(reply, SXRC_A_SRQN),
		.action = reply_u32(reply, SXRC_A_ACTION),
		.timer = reply_u32(reply, SXRC_A_TIMER),
		.old_state = reply_u32(reply, SXRC_A_OLD_STATE),
		.state = reply_u32(reply, SXRC_A_STATE),
		.window = reply_u32(reply, SXRC_A_WINDOW),
		.round_trip = reply_u32(reply, SXRC_A_ROUND_TRIP),
		.bit_rate = reply_u64(reply, SXRC_A_BIT_RATE),
		.reason = reply_u32(reply, SXRC_A_REASON),
	};

	snprintf(event.reason_name, sizeof(event.reason_name), "%s",
		 reply_string(reply, SXRC_A_REASON_NAME));
	snprintf(event.text, sizeof(event.text), "%s", reply_string(reply, SXRC_A_TEXT));
	if (event_has_packet(&event))
		read_packet(&event, reply);
	if (event.kind == SXRC_EVENT_LOST)
		session->lost += event.count;

	if (event.kind == SXRC_EVENT_END)
		session->ended = true;
	else
		session->fn(&event, session->context);
}

/* The module first sends all that has happened so far. */
static void stop(struct session *session)
{
	if (!session->stopping && !session->ended)
		request_send(request_new(SXRC_CMD_TRACE_STOP, NULL));
	session->stopping = true;
}

static int catch_signals(sigset_t *before)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, before);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE, "signalfd");
	return fd;
}

static void handle_signal(struct session *session, int fd)
{
	struct signalfd_siginfo info;
	int status;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		err(EXIT_FAILURE, "signalfd");

	if (info.ssi_signo == SIGCHLD) {
		if (!session->child || waitpid(session->child, &status, WNOHANG) <= 0)
			return;
		session->status = WIFEXITED(status) ? WEXITSTATUS(status) :
						      EXIT_SIGNALLED + WTERMSIG(status);
		session->child = 0;
		stop(session);
	} else if (session->child) {
		/* The terminal's signals reach the command by themselves. */
		if (info.ssi_code != SI_KERNEL)
			kill(session->child, info.ssi_signo);
	} else if (session->stopping) {
		session->ended = true;
	} else {
		stop(session);
	}
}

static void follow(struct session *session, int events, int signals)
{
	struct pollfd fds[] = { { events, POLLIN, 0 }, { signals, POLLIN, 0 } };

	while (!session->ended || session->child) {
		/* Output is flushed whenever there is a pause, so a pipe gets it live. */
		int ready = poll(fds, ARRAY_SIZE(fds), 0);

		if (!ready && !fflush(stdout))
			ready = poll(fds, ARRAY_SIZE(fds), -1);
		if (ready <= 0 && errno != EINTR)
			err(EXIT_FAILURE, "cannot continue the trace");
		if (ready > 0 && fds[1].revents)
			handle_signal(session, signals);
		if (ready > 0 && fds[0].revents)
			netlink_read(on_event, session);
		if (session->ended && !session->stopping) {
			warnx("the device is gone");
			session->stopping = true;
			session->status = session->status ?: EXIT_FAILURE;
		}
	}
}

int live_read(const char *device, u32 qpn, char **command, event_fn fn, void *context)
{
	struct nl_msg *request = request_new(SXRC_CMD_TRACE_START, device);
	struct session session = { .fn = fn, .context = context };
	int events = netlink_listen(), signals;
	sigset_t mask;

	signals = catch_signals(&mask);
	if (qpn)
		request_u32(request, SXRC_A_QPN, qpn);
	request_run(request, on_event, &session);
	if (command)
		session.child = child_start(command, &mask, EXIT_NOT_FOUND);
	else
		warnx("tracing %s; Ctrl-C ends it", device);

	follow(&session, events, signals);
	fflush(stdout);
	if (session.lost)
		warnx("%llu events were lost: they came faster than they were read", session.lost);
	return session.status;
}
