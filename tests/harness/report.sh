# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Verdicts as people read them. TALLY names a file with one line for each.

# record VERDICT PLACE ID SECONDS [FOLDER]
record() {
	local folder=${5-} note=

	[[ $1 != skip || ! -e $folder/skipped ]] || note=": $(<"$folder/skipped")"
	printf '%-4s  %-5s %s (%d s)%s\n' "${1/fail/FAIL}" "$2" "$3" "$4" "$note"
	echo "$1 $2 $3" >>"$TALLY"
	[[ $folder ]] || return 0
	if [[ ${VERBOSE-} ]]; then
		sed 's/^/      /' "$folder/log"
	elif [[ $1 == fail ]]; then
		tail -n 60 "$folder/log" | sed 's/^/      /'
		echo "      (from ${folder#"$TOP"/}/log)"
	fi
}

# Print the totals; succeed if something passed and nothing failed.
summarize() {
	awk '$1 == "fail" { print "failed:", $2, $3 } { n[$1]++ }
	END {
		printf "%d passed, %d failed, %d skipped\n", n["pass"], n["fail"], n["skip"]
		exit n["fail"] || !n["pass"]
	}' "$TALLY"
}
