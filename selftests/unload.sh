#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A host survives dlclose() of a plugin, however the plugin is linked with the libraries.
# Needs: plain
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/lib/tap.sh"

# survives PLUGIN SCENARIO
survives()
{
	check "$1 $2" "$build/selftests/unload-host" "$build/selftests/unload-$1.so" "$2"
}

for plugin in static shared; do
	for scenario in exit_after_closing exit_while_attached take_a_signal fork_and_log; do
		survives $plugin $scenario
	done
	survives uring-$plugin outlast_a_request
done
survives shared see_the_plugin_go
finish
