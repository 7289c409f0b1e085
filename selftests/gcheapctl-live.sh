#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# gcheapctl against running processes.
# Needs: module guest
exec /usr/bin/python3 -B "$(dirname "$0")/gcheapctl/live.py" "$1"
