#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# gcheapctl compare.
exec /usr/bin/python3 -B "$(dirname "$0")/gcheapctl/compare.py" "$1"
