# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The page of sxrc trace --html, in headless Chromium. Screenshots stay with the results.

. "$TOP/tests/programs/tool/captures.sh"

on host
on one test_traces
time_limit 300

# browse CASE...: see browser.py.
browse() {
	/usr/bin/python3 -B "$TOP/tests/slow/trace/browser.py" "$@"
}

test_types() {
	tsc --noEmit --allowJs --checkJs --strict --target es2021 --lib es2021,dom,dom.iterable \
		--typeRoots . "$TOP"/tools/sxrc/page/*.js
}

test_captures() {
	local name='<!--<script><img src=x onerror="window.harmed=1">&amp;.pcap'

	generate captures
	generate stories
	generate tunnels
	"$SXRC" trace -r loss.pcap --html loss.html >/dev/null
	"$SXRC" trace -r reused.pcap --html reused.html >/dev/null
	mergecap -a -w all.pcapng {cm,rejected,read,access,loss,opcodes,flawed,snapped,v1,tunnels}.pcap \
		markup.pcapng
	"$SXRC" trace -r all.pcapng --html all.html >/dev/null
	cp markup.pcapng "$name"
	"$SXRC" trace -r "$name" --html markup.html >/dev/null
	browse stepping reused every_field markup
}

test_large() {
	generate flood 50000 4 40 | "$SXRC" trace -r - --html large.html >/dev/null
	browse large
}

test_traces() {
	local name

	sxrc trace sxrc0 --html "$TEST_DIR/repair.html" -- sxrc_lesson loss
	sxrc set sxrc0 recovery go-back-n
	for name in loss rnr keys cm; do
		sxrc trace sxrc0 --html "$TEST_DIR/$name.html" -- sxrc_lesson "$name"
	done
	host_check browse traced_repair traced_loss traced_rnr traced_keys traced_cm
}
