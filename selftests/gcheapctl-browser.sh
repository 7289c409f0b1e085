#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# gcheapctl's report, opened in Chromium.
# Needs: usual host plain
exec /usr/bin/python3 -B "$(dirname "$0")/gcheapctl/browser.py" "$1"
