#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# gcheapctl's command line, and its reading of saved logs.
# Needs: usual host
exec /usr/bin/python3 -B "$(dirname "$0")/gcheapctl/saved_logs.py" "$1"
